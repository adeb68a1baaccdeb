import { useEffect, useId, useRef, useState, type ReactElement, type ReactNode } from 'react';
import { Button, type ButtonProps } from './Button.tsx';

interface DialogProps {
  readonly title: string;
  /** Its body scrolls between the title and the buttons. */
  readonly wide?: boolean;
  /** Keeps Escape from throwing away what was typed. */
  readonly keepOpen?: boolean;
  readonly onClose: () => void;
  /** Of the first button, which calls `onClose`. Unless the body has a control, it gets the focus. */
  readonly closeLabel?: string;
  /** In place of that one. Put the harmless one first. */
  readonly buttons?: ReactNode;
  /** The primary button, which comes last. */
  readonly action?: ButtonProps & { readonly text: string };
  readonly children: ReactNode;
}

/** Modal, and open for as long as it is rendered. */
export function Dialog(props: DialogProps): ReactElement {
  const { title, wide, keepOpen, onClose, closeLabel, buttons, action, children } = props;
  const { text, ...primary } = action ?? {};
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    // A body that scrolls would take the focus itself, and be ringed.
    if (document.activeElement?.matches('.dialog-body')) dialog.current?.focus();
    // A dialog gives the focus back when it is closed, but not when it is removed.
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className={wide ? 'dialog dialog-wide' : 'dialog'}
      aria-labelledby={titleId}
      onClose={onClose}
      onCancel={(event) => keepOpen && event.preventDefault()}
    >
      <h2 id={titleId}>{title}</h2>
      <div className="dialog-body">{children}</div>
      <div className="wrap dialog-buttons">
        {buttons ?? <Button onClick={onClose}>{closeLabel ?? (action ? 'Cancel' : 'Close')}</Button>}
        {action && (
          <Button look="primary" {...primary}>
            {text}
          </Button>
        )}
      </div>
    </dialog>
  );
}

interface ConfirmDeleteProps {
  readonly name: string;
  /** Something depends on it. */
  readonly isNeeded?: boolean;
  /** Something is using it right now. */
  readonly isBusy?: boolean;
  readonly onDelete: () => void;
  /** What goes, and how to get it back. */
  readonly children: ReactNode;
}

/** A button that asks first. */
export function ConfirmDelete({ name, isNeeded, isBusy, onDelete, children }: ConfirmDeleteProps): ReactElement {
  const [asking, setAsking] = useState(false);
  const close = (): void => setAsking(false);
  const confirm = (): void => {
    close();
    onDelete();
  };
  const action = { text: isNeeded ? 'Delete anyway' : 'Delete', disabled: isBusy, onClick: confirm };
  return (
    <>
      <Button icon="trash" label={`Delete ${name}`} onClick={() => setAsking(true)} />
      {asking && (
        <Dialog title={`Delete ${name}?`} closeLabel="Keep it" action={action} onClose={close}>
          <div className="stack">{children}</div>
        </Dialog>
      )}
    </>
  );
}
