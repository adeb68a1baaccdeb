import type { ReactElement } from 'react';
import { capitalised } from '../format.ts';
import { Button } from './Button.tsx';
import { ProgressBar } from './ProgressBar.tsx';

interface TaskProps {
  /** The work as a whole. By default, what it is doing. */
  readonly name?: string;
  readonly doing: string;
  readonly fraction?: number;
  readonly stopLabel: string;
  readonly onStop: () => void;
}

/** Work under way: what it is doing, how far it has come, and a button that stops it. */
export function Task({ name, doing, fraction, stopLabel, onStop }: TaskProps): ReactElement {
  const text = capitalised(doing);
  return (
    <div className="task">
      <span className="ellipsis" title={text}>
        {text}
      </span>
      <ProgressBar label={name ?? text} fraction={fraction} />
      <Button look="quiet" icon="close" label={stopLabel} onClick={onStop} />
    </div>
  );
}
