import { useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { diagnose } from '../../runs/diagnosis/diagnose.ts';
import type { Finding } from '../../runs/diagnosis/finding.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { startFromConfig } from '../state/draft.ts';
import type { RunRecord } from '../state/run-record.ts';
import { goTo } from '../state/screen.ts';

/** What is wrong with the run as it stands, and what to change. */
export function Diagnosis({ run: { info, metrics } }: { readonly run: RunRecord }): ReactElement {
  const [dismissed, setDismissed] = useState<readonly string[]>([]);
  const [error, setError] = useState<string>();
  const findings = diagnose({ ...info, metrics }).filter(({ title }) => !dismissed.includes(title));

  function fillForm({ changes }: Finding): void {
    startFromConfig(`${info.name}, adjusted`, { ...info.config, ...changes }).then(
      () => goTo('train'),
      (cause: unknown) => setError(messageOf(cause)),
    );
  }

  return (
    <div className="diagnosis" role="log" aria-label="Diagnosis" aria-relevant="additions">
      {findings.map((finding) => (
        <Notice key={finding.title} tone="warning" onDismiss={() => setDismissed([...dismissed, finding.title])}>
          <p>
            <strong>{finding.title}.</strong> {finding.evidence} {finding.advice}
          </p>
          <Button
            look="quiet"
            title="Fills the Train form with this run's settings and this change. It starts nothing."
            onClick={() => fillForm(finding)}
          >
            Use in a new run
          </Button>
        </Notice>
      ))}
      {error && <Notice tone="error">{error}</Notice>}
    </div>
  );
}
