import type { ReactElement } from 'react';
import { capitalised } from '../format.ts';
import { Button } from './Button.tsx';

interface ProgressBarProps {
  readonly label: string;
  /** Absent when there is no telling. */
  readonly fraction: number | undefined;
}

export function ProgressBar({ label, fraction }: ProgressBarProps): ReactElement {
  const percent = fraction === undefined ? undefined : Math.round(fraction * 100);
  return (
    <div className="progress" role="progressbar" aria-label={label} aria-valuenow={percent}>
      <div style={{ width: `${percent ?? 100}%` }} />
    </div>
  );
}

interface ActivityBarProps {
  /** The work as a whole. By default, what it is doing. */
  readonly name?: string;
  readonly doing: string;
  readonly fraction?: number;
  readonly stopLabel: string;
  readonly onStop: () => void;
}

/** Work under way: what it is doing, how far it has come, and a button that stops it. */
export function ActivityBar({ name, doing, fraction, stopLabel, onStop }: ActivityBarProps): ReactElement {
  const text = capitalised(doing);
  return (
    <div className="activity">
      <span className="ellipsis" title={text}>
        {text}
      </span>
      <ProgressBar label={name ?? text} fraction={fraction} />
      <Button look="quiet" icon="close" label={stopLabel} onClick={onStop} />
    </div>
  );
}
