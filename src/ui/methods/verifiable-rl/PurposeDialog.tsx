import type { ReactElement } from 'react';
import { Dialog } from '../../controls/Dialog.tsx';
import type { Purpose, PurposeQuestion } from './dialogs.ts';
import './verifiable-rl.css';

const PURPOSES: Readonly<Record<Purpose, readonly [title: string, text: string]>> = {
  table: [
    'A table to predict from',
    'One column is a label. A small classifier learns which of the others to ask for.',
  ],
  questions: [
    'Questions and answers',
    'One column is a prompt, and another may be its answer. A language model trains on them.',
  ],
  score: ['Rows to score', 'The run in view gives each row a probability, a prediction, a path and a cost.'],
};

export function PurposeDialog({ names, purposes, answer }: PurposeQuestion): ReactElement {
  return (
    <Dialog title={`What is in ${names.join(' and ')}?`} closeLabel="Cancel" onClose={() => answer(undefined)}>
      <div className="stack purposes">
        {purposes.map((purpose) => (
          <button key={purpose} type="button" onClick={() => answer(purpose)}>
            <strong>{PURPOSES[purpose][0]}</strong> <span className="hint">{PURPOSES[purpose][1]}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
