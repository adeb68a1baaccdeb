import { lazy, Suspense, type ReactElement } from 'react';
import { LoadGuard, Notice } from '../controls/Notice.tsx';
import { hasUnexportedWork, type RunRecord } from '../state/run-record.ts';
import { ExportOutcome } from './ExportMenu.tsx';
import { RunHeader } from './RunHeader.tsx';
import { Hold, RunNotices } from './RunNotices.tsx';

// The chart library outweighs the rest of the page.
const Dashboard = lazy(async () => ({ default: (await import('./Dashboard.tsx')).Dashboard }));

export function RunCharts({ run }: { readonly run: RunRecord }): ReactElement {
  return (
    <>
      <RunNotices key={run.id} run={run} />
      <LoadGuard what="The charts" key={`charts of ${run.id}`}>
        <Suspense>
          <Dashboard run={run} />
        </Suspense>
      </LoadGuard>
    </>
  );
}

export function RunView({ run }: { readonly run: RunRecord }): ReactElement {
  return (
    <>
      <RunHeader run={run} />
      <Hold run={run} />
      <ExportOutcome />
      {hasUnexportedWork(run) && (
        <Notice tone="warning">The latest weights are only in this tab's memory. Export them to keep them.</Notice>
      )}
      <RunCharts run={run} />
    </>
  );
}
