import { useEffect, useId, useRef, useState, type ComponentProps, type ReactElement, type ReactNode } from 'react';
import { Button } from './Button.tsx';

interface DialogProps {
  readonly title: string;
  /** Its body scrolls between the title and the buttons. */
  readonly wide?: boolean;
  /** Keeps Escape from throwing away what was typed. */
  readonly keepOpen?: boolean;
  readonly onClose: () => void;
  /** Unless the body has a control, the first one gets the focus, so make it the harmless one. By default, Close. */
  readonly buttons?: ReactNode;
  readonly children: ReactNode;
}

/** Modal, and open for as long as it is rendered. */
export function Dialog({ title, wide, keepOpen, onClose, buttons, children }: DialogProps): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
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
      <div className="dialog-buttons">{buttons ?? <Button onClick={onClose}>Close</Button>}</div>
    </dialog>
  );
}

interface ConfirmProps extends Omit<ComponentProps<typeof Button>, 'look'> {
  readonly onCancel: () => void;
}

/** The usual pair of a dialog's buttons. */
export function CancelOr({ onCancel, ...button }: ConfirmProps): ReactElement {
  return (
    <>
      <Button onClick={onCancel}>Cancel</Button>
      <Button look="primary" {...button} />
    </>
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
  const buttons = (
    <>
      <Button onClick={close}>Keep it</Button>
      <Button look="primary" disabled={isBusy} onClick={confirm}>
        {isNeeded ? 'Delete anyway' : 'Delete'}
      </Button>
    </>
  );
  return (
    <>
      <Button look="quiet" icon="trash" label={`Delete ${name}`} onClick={() => setAsking(true)} />
      {asking && (
        <Dialog title={`Delete ${name}?`} buttons={buttons} onClose={close}>
          <div className="stack">{children}</div>
        </Dialog>
      )}
    </>
  );
}
