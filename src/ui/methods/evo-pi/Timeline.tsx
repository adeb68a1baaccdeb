import type { ReactElement } from 'react';
import type { Change } from '../../../methods/evo-pi/principles.ts';
import { Button } from '../../controls/Button.tsx';
import { counted, formatCount } from '../../format.ts';
import type { Version } from './banks.ts';

const DONE = { add: 'Added', reword: 'Reworded', merge: 'Merged', drop: 'Dropped' };

function ChangeLine({ op, id, before, after, reason, by }: Change): ReactElement {
  return (
    <li>
      <span className="badge" data-op={op}>
        {DONE[op]} {id}
      </span>
      <div>
        {before && <del>{before}</del>} {after && <ins>{after}</ins>}
        <p className="hint">{by === 'user' ? 'By you.' : reason}</p>
      </div>
    </li>
  );
}

function titleOf({ step, round }: Version): string {
  if (step === 0) return 'Start';
  return `${round === undefined ? 'Your edit' : `After round ${round}`}, step ${formatCount(step)}`;
}

interface TimelineProps {
  readonly versions: readonly Version[];
  /** Absent unless the bank can be changed. */
  readonly onRestore?: (version: Version) => void;
}

/** Newest first. */
export function Timeline({ versions, onRestore }: TimelineProps): ReactElement {
  return (
    <ol className="bank-timeline" aria-label="Timeline of the bank" tabIndex={0}>
      {versions.toReversed().map((version, age) => (
        <li key={version.step}>
          <header className="row">
            <strong>{titleOf(version)}</strong>
            {onRestore && age > 0 && (
              <Button look="quiet" aria-label={`Go back to: ${titleOf(version)}`} onClick={() => onRestore(version)}>
                Go back to this
              </Button>
            )}
          </header>
          {version.changes.length > 0 ? (
            <ul>
              {version.changes.map((change, index) => (
                <ChangeLine key={index} {...change} />
              ))}
            </ul>
          ) : (
            <p className="hint">
              {version.step > 0
                ? 'No change.'
                : `${counted(version.bank.principles.length, 'principle')}${version.bank.origin ? ', model-written and not reviewed by a clinician' : ''}.`}
            </p>
          )}
        </li>
      ))}
    </ol>
  );
}
