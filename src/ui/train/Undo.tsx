/** Undo and Redo for the Train form. One step is one action of the user's, however many keys it set. */
import { useEffect, type ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { beginAction, redo, undo, useDraft } from '../state/draft.ts';

const TEXT_BOX = 'textarea, input:not([type=checkbox], [type=radio], [type=file])';

function isTextBox(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches(TEXT_BOX);
}

/** Typing is one action, for as long as it stays in one box. */
export function followActions(): void {
  let last: EventTarget | null = null;
  const note = ({ type, target }: Event): void => {
    if (type !== 'input' || target !== last || !isTextBox(target)) beginAction();
    last = target;
  };
  for (const type of ['click', 'input', 'drop']) addEventListener(type, note, true);
}

/** A text box has an undo of its own, and a dialog hides the form. */
function onKeyDown(event: KeyboardEvent): void {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== 'z') return;
  if (isTextBox(event.target) || document.querySelector('dialog[open]')) return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
}

export function UndoButtons(): ReactElement {
  const canUndo = useDraft(({ past }) => past.length > 0);
  const canRedo = useDraft(({ future }) => future.length > 0);
  useEffect(() => {
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
  return (
    <div className="undo-buttons">
      <Button icon="undo" label="Undo" disabled={!canUndo} onClick={undo} />
      <Button icon="redo" label="Redo" disabled={!canRedo} onClick={redo} />
    </div>
  );
}
