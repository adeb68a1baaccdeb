import { useCallback, useEffect, type ReactElement } from 'react';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { CompareRuns } from '../compare/CompareRuns.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Task } from '../controls/Task.tsx';
import { useLoaded } from '../data/use-loaded.ts';
import { ExportError } from '../run/ExportMenu.tsx';
import type { RunRecord } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { loadRun, refreshRuns, useRuns } from '../state/runs.ts';
import { cancelRunImport } from './receive.ts';
import { RunDetail } from './RunDetail.tsx';
import { RunList } from './RunList.tsx';
import { useRunsScreen } from './selection.ts';
import './runs.css';

/** Read again whenever one of them moves on. The run that this tab trains is taken as it stands. */
function useRecords(runs: readonly RunSummary[]): { records: RunRecord[]; error?: string } {
  const live = useRun(({ run }) => (runs.some(({ id }) => id === run?.id) ? run : undefined));
  const stored = runs.filter(({ id }) => id !== live?.id);
  const wanted = JSON.stringify(stored.map(({ id, step, status, title }) => [id, step, status, title]));
  const load = useCallback(() => Promise.all((JSON.parse(wanted) as [number][]).map(([id]) => loadRun(id))), [wanted]);
  const { value = [], error } = useLoaded(load);
  return { error, records: runs.flatMap(({ id }) => [live, ...value].find((run) => run?.id === id) ?? []) };
}

function Messages({ loadError }: { readonly loadError: string | undefined }): ReactElement {
  const { importing, errors, note } = useRunsScreen();
  const listError = useRuns((state) => state.error);
  return (
    <>
      {importing && (
        <div className="runs-import">
          <Task
            name="Import"
            doing={`importing ${importing.name}`}
            fraction={importing.fraction}
            stopLabel="Cancel the import"
            onStop={cancelRunImport}
          />
        </div>
      )}
      {(listError ?? loadError) && <Notice tone="error">{listError ?? loadError}</Notice>}
      {errors.length > 0 && (
        <Notice tone="error" onDismiss={() => useRunsScreen.setState({ errors: [] })}>
          {errors.join('\n')}
        </Notice>
      )}
      {note && (
        <Notice tone="info" onDismiss={() => useRunsScreen.setState({ note: undefined })}>
          {note}
        </Notice>
      )}
      <ExportError />
    </>
  );
}

function NoRuns(): ReactElement {
  return (
    <section className="empty-state">
      <h2>No runs yet</h2>
      <p className="empty-lead">
        Every run that you train is kept in this browser, with its charts, sample rollouts and checkpoints. To bring one
        from elsewhere, drop its zip or its folder on this page.
      </p>
    </section>
  );
}

export function RunsScreen(): ReactElement {
  const runs = useRuns((state) => state.runs);
  const selected = useRunsScreen((state) => state.selected);
  useEffect(() => void refreshRuns(), []);
  const chosen = selected.flatMap((id) => runs?.find((run) => run.id === id) ?? []);
  const shown = chosen.length > 0 ? chosen : (runs?.slice(0, 1) ?? []);
  const { records, error } = useRecords(shown);
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <RunList runs={runs ?? []} shown={shown.map(({ id }) => id)} />
      </div>
      <div className="workspace runs">
        <Messages loadError={error} />
        {runs?.length === 0 && <NoRuns />}
        {shown.length === 1 && <RunDetail key={shown[0].id} run={shown[0]} record={records.at(0)} />}
        {shown.length > 1 && records.length > 0 && <CompareRuns runs={records} />}
      </div>
    </div>
  );
}
