import { Suspense, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { diagnose } from '../../runs/diagnosis/diagnose.ts';
import type { Finding } from '../../runs/diagnosis/finding.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { panelOf } from '../methods/panels.ts';
import { startFromConfig } from '../state/draft.ts';
import type { RunRecord } from '../state/run-record.ts';
import { goTo } from '../state/screen.ts';
import { Departures } from '../train/Departures.tsx';

/** What is wrong with the run as it stands, and what to change. */
function Diagnosis({ run: { info, metrics } }: { readonly run: RunRecord }): ReactElement {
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

export function RunNotices({ run }: { readonly run: RunRecord }): ReactElement {
  const [dismissed, setDismissed] = useState(0);
  const notices = run.notices.slice(dismissed);
  return (
    <>
      {run.error && (
        <Notice tone="error">
          <strong>The run failed.</strong> {run.error}
        </Notice>
      )}
      {notices.length > 0 && (
        <Notice tone="info" onDismiss={() => setDismissed(run.notices.length)}>
          {notices.join('\n')}
        </Notice>
      )}
      <Diagnosis key={run.id} run={run} />
    </>
  );
}

/** Why a run has paused itself, and what the user can do about it. */
export function Hold({ run }: { readonly run: RunRecord }): ReactElement | null {
  const { hold, status, info } = run;
  const { Question } = panelOf(info.config);
  if (!hold || status !== 'paused') return null;
  return (
    <section className="hold" aria-label="The run is waiting">
      <Notice tone={hold.cause === 'fault' ? 'error' : 'info'}>
        {hold.text}
        {hold.cause === 'fault' && ' Nothing was scored in its place. Resume tries again.'}
      </Notice>
      {hold.cause === 'question' ? (
        <Suspense>{Question && <Question run={run} />}</Suspense>
      ) : (
        <Departures config={info.config} />
      )}
    </section>
  );
}
