import type { ReactElement } from 'react';
import type { Activity } from '../../workers/protocol.ts';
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
  /** With none, nothing is shown. */
  readonly activity: Activity | undefined;
  readonly stopLabel: string;
  readonly onStop: () => void;
}

/** Work under way: what it is doing, how far it has come, and a button that stops it. */
export function ActivityBar({ name, activity, stopLabel, onStop }: ActivityBarProps): ReactElement | null {
  if (!activity) return null;
  const text = capitalised(activity.label);
  return (
    <div className="activity">
      <span className="ellipsis" title={text}>
        {text}
      </span>
      <ProgressBar label={name ?? text} fraction={activity.fraction} />
      <Button icon="close" label={stopLabel} onClick={onStop} />
    </div>
  );
}
