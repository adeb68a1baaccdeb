import { Suspense, useState, type ReactElement } from 'react';
import { Notice } from '../controls/Notice.tsx';
import { panelOf } from '../methods/panels.ts';
import type { RunRecord } from '../state/run-record.ts';
import { Departures } from '../train/Departures.tsx';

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
    </>
  );
}

/** Why a run has paused itself, and what the user can do about it. */
export function Hold({ run }: { readonly run: RunRecord }): ReactElement | null {
  const { hold, status, info } = run;
  const { Question } = panelOf(info.config);
  if (!hold || status !== 'paused') return null;
  return (
    <section className="row wrap band hold" aria-label="The run is waiting">
      <Notice tone={hold.cause === 'fault' ? 'error' : 'info'}>
        {hold.text}
        {hold.cause === 'fault' && ' Nothing was scored in its place. Resume tries again.'}
      </Notice>
      {hold.cause === 'question' ? (
        <Suspense>{Question && <Question run={run} />}</Suspense>
      ) : (
        <Departures configs={[info.config]} />
      )}
    </section>
  );
}
