/** What became of each key of a file. */
import type { ReactElement } from 'react';
import type { KeyFault, KeyReport } from '../../runs/config/report.ts';
import { Button } from '../controls/Button.tsx';
import { capitalised, counted } from '../format.ts';
import { editBase } from './config-file.ts';

function ignoredCount({ ignored }: KeyReport): number {
  return ignored.flatMap(({ keys }) => keys).length;
}

export function reportSummary(report: KeyReport): string {
  const [applied, ignored, faults] = [report.applied.length, ignoredCount(report), report.faults.length];
  const parts = [
    `${counted(applied, 'key')} ${applied === 1 ? 'applies' : 'apply'}`,
    ...(ignored > 0 ? [`${ignored} ${ignored === 1 ? 'means' : 'mean'} nothing here`] : []),
    faults > 0 ? `${faults} must be fixed or dropped` : 'none is unknown',
  ];
  return `${parts.join(', ')}. The rest take their defaults.`;
}

export function Faults({ faults }: { readonly faults: readonly KeyFault[] }): ReactElement {
  // A key that a merge brought in has no line of its own to edit.
  const editable = faults.filter(({ line }) => line !== undefined);
  const dropAll = (): void => void editBase(Object.fromEntries(editable.map(({ key }) => [key, null])));
  return (
    <section className="stack" aria-label="Keys to fix">
      <header className="row">
        <h3>Fix or drop these before training</h3>
        {editable.length > 1 && <Button onClick={dropAll}>Drop them all</Button>}
      </header>
      <ul className="faults">
        {faults.map(({ key, line, message, rename }) => (
          <li key={key} className="row">
            <p className="grow">{line === undefined ? message : `Line ${line}: ${message}`}</p>
            {line !== undefined && rename && (
              <Button onClick={() => void editBase({ [key]: rename })}>Rename to {rename}</Button>
            )}
            {line !== undefined && (
              <Button aria-label={`Drop ${key}`} onClick={() => void editBase({ [key]: null })}>
                Drop
              </Button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

export function SoundKeys({ report }: { readonly report: KeyReport }): ReactElement {
  return (
    <div className="stack report-column">
      {report.ignored.length > 0 && (
        <section className="stack" aria-label="Keys that mean nothing here">
          <h3>Mean nothing here</h3>
          {report.ignored.map(({ reason, keys }) => (
            <p key={reason}>
              <code>{keys.join(', ')}</code>
              <span className="hint reason">{capitalised(reason)}.</span>
            </p>
          ))}
        </section>
      )}
      <section className="stack" aria-label="Keys that apply">
        <h3>Apply</h3>
        <ul className="applied">
          {report.applied.map(({ key, value }) => (
            <li key={key} className="code ellipsis" title={value.slice(0, 500)}>
              {key}: <span>{value.slice(0, 120)}</span>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}
