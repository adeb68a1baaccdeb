import { lazy, Suspense, type ReactElement } from 'react';
import { Notice } from '../controls/Notice.tsx';
import { Departures } from '../judge/Departures.tsx';
import type { RunRecord } from '../state/run-record.ts';

const Review = lazy(async () => ({ default: (await import('../methods/evo-pi/Review.tsx')).Review }));

/** Why a run has paused itself, and what the user can do about it. */
export function Hold({ run }: { readonly run: RunRecord }): ReactElement | null {
  const { hold, status, info } = run;
  if (!hold || status !== 'paused') return null;
  return (
    <section className="hold" aria-label="The run is waiting">
      <Notice tone={hold.cause === 'fault' ? 'error' : 'info'}>
        {hold.text}
        {hold.cause === 'fault' && ' Nothing was scored in its place. Resume tries again.'}
      </Notice>
      {hold.cause === 'question' ? (
        <Suspense>
          <Review run={run} />
        </Suspense>
      ) : (
        <Departures config={info.config} />
      )}
    </section>
  );
}
