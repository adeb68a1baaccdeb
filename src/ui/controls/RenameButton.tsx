import { useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { Button } from './Button.tsx';
import { Dialog } from './Dialog.tsx';
import { Notice } from './Notice.tsx';

interface RenameButtonProps {
  readonly label: string;
  readonly name: string;
  /** If it rejects, the dialog stays open and says why. */
  readonly onRename: (name: string) => Promise<void>;
}

export function RenameButton({ label, name, onRename }: RenameButtonProps): ReactElement {
  const [{ typed, error }, set] = useState<{ typed?: string; error?: string }>({});
  const close = (): void => set({});
  const save = (): void => {
    if (typed?.trim()) onRename(typed.trim()).then(close, (cause: unknown) => set({ typed, error: messageOf(cause) }));
  };
  const action = { text: 'Save', disabled: !typed?.trim(), onClick: save };
  return (
    <>
      <Button icon="edit" label={label} onClick={() => set({ typed: name })} />
      {typed !== undefined && (
        <Dialog title={`Rename ${name}`} action={action} onClose={close}>
          <form className="stack" action={save}>
            <input
              aria-label="Name"
              value={typed}
              onFocus={({ target }) => target.select()}
              onChange={({ target }) => set({ typed: target.value })}
            />
            {error && <Notice tone="error">{error}</Notice>}
          </form>
        </Dialog>
      )}
    </>
  );
}
