import { useState, type ReactElement } from 'react';
import { messageOf } from '../../../base/errors.ts';
import { LONGEST_PRINCIPLE, unusedId, type Bank, type Principle } from '../../../methods/evo-pi/principles.ts';
import { Button } from '../../controls/Button.tsx';
import { Dialog } from '../../controls/Dialog.tsx';
import { Notice } from '../../controls/Notice.tsx';

interface BankDialogProps {
  readonly bank: Bank;
  readonly most: number;
  /** It may reject, with a message for the user. */
  readonly onSave: (principles: readonly Principle[]) => Promise<void>;
  readonly onClose: () => void;
}

export function BankDialog({ bank, most, onSave, onClose }: BankDialogProps): ReactElement {
  const [principles, setPrinciples] = useState(bank.principles);
  const [error, setError] = useState<string>();
  const written = principles.map((each) => ({ ...each, text: each.text.trim() })).filter(({ text }) => text !== '');
  const add = (): void => {
    const id = unusedId([...bank.principles, ...bank.history, ...principles].map((each) => each.id));
    setPrinciples([...principles, { id, text: '', addedInRound: bank.round }]);
  };
  const save = (): void => void onSave(written).then(onClose, (failure: unknown) => setError(messageOf(failure)));
  const action = { text: 'Save', disabled: written.length === 0, onClick: save };
  return (
    <Dialog
      title={`Principles for ${bank.modality}`}
      keepOpen={principles !== bank.principles}
      action={action}
      onClose={onClose}
    >
      <div className="stack bank-form">
        <p className="hint">
          One short sentence each, about how to reason. The judge checks it without seeing the image.
        </p>
        {principles.map(({ id, text }) => (
          <div key={id} className="row">
            <textarea
              aria-label={`Principle ${id}`}
              rows={2}
              maxLength={LONGEST_PRINCIPLE}
              value={text}
              onChange={({ target }) =>
                setPrinciples(
                  principles.map((each) =>
                    each.id === id ? { id, text: target.value, addedInRound: each.addedInRound } : each,
                  ),
                )
              }
            />
            <Button
              icon="trash"
              label={`Drop ${id}`}
              onClick={() => setPrinciples(principles.filter((each) => each.id !== id))}
            />
          </div>
        ))}
        <Button icon="plus" disabled={principles.length >= most} onClick={add}>
          Add a principle
        </Button>
        {error && <Notice tone="error">{error}</Notice>}
      </div>
    </Dialog>
  );
}
