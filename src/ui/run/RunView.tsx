import { lazy, Suspense, type ReactElement } from 'react';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { Notice } from '../controls/Notice.tsx';
import { LoadGuard } from '../shell/LoadGuard.tsx';
import { useDraft } from '../state/draft.ts';
import { hasUnexportedWork, type RunRecord } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { EmptyState } from './EmptyState.tsx';
import { ExportError } from './ExportMenu.tsx';
import { Hold } from './Hold.tsx';
import { RunHeader } from './RunHeader.tsx';
import { RunNotices } from './RunNotices.tsx';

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

export function RunView(): ReactElement {
  const run = useRun((state) => state.run);
  const isTable = useDraft(({ resolved }) => isTableRun(resolved?.config));
  if (!run) return <EmptyState of={isTable ? 'table' : 'language model'} />;
  return (
    <>
      <RunHeader run={run} />
      <Hold run={run} />
      <ExportError />
      {hasUnexportedWork(run) && (
        <Notice tone="warning">The latest weights are only in this tab's memory. Export them to keep them.</Notice>
      )}
      <RunCharts run={run} />
    </>
  );
}
