import { lazy, Suspense, useCallback, useEffect, type ReactElement } from 'react';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { FileButton } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ActivityBar } from '../controls/Progress.tsx';
import { capitalised, formatBytes, formatCount, formatDate } from '../format.ts';
import { receiveFiles } from '../incoming/route.ts';
import { ExportOutcome } from '../run/ExportMenu.tsx';
import type { RunRecord } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { loadRun, refreshRuns, useRuns } from '../state/runs.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { CompareRuns } from './CompareRuns.tsx';
import { RunDetail } from './RunDetail.tsx';
import { cancelRunImport, useRunsScreen } from './screen.ts';
import './runs.css';

const Debugger = lazy(async () => ({ default: (await import('../debugger/Debugger.tsx')).Debugger }));

interface RunListProps {
  readonly runs: readonly RunSummary[];
  readonly shown: readonly number[];
}

function select(selected: readonly number[]): void {
  useRunsScreen.setState({ selected });
}

function RunList({ runs, shown }: RunListProps): ReactElement {
  return (
    <>
      <ul className="run-list" aria-label="Runs">
        {runs.map(({ id, title, folder, status, step, totalSteps, createdAt, bytes, recordedWith }) => (
          <li key={id} data-shown={shown.includes(id)}>
            <label title="Compare">
              <input
                type="checkbox"
                aria-label={`Compare ${folder}`}
                checked={shown.includes(id)}
                onChange={({ target }) => select(target.checked ? [...shown, id] : shown.filter((each) => each !== id))}
              />
            </label>
            <button type="button" aria-current={shown.includes(id)} onClick={() => select([id])}>
              <strong className="ellipsis" title={title}>
                {title}
              </strong>
              <span className="hint ellipsis">
                <span data-status={status}>{recordedWith ? 'Recorded' : capitalised(status)}</span> · step{' '}
                {formatCount(step)} of {formatCount(totalSteps)} · {formatBytes(bytes)}
              </span>
              <span className="hint ellipsis">
                {folder} · {formatDate(createdAt)}
              </span>
            </button>
          </li>
        ))}
      </ul>
      <div className="side-footer">
        {runs.length > 1 && (
          <p className="hint">
            Tick several runs to compare them, or{' '}
            <button type="button" className="link" onClick={() => select(runs.map(({ id }) => id).reverse())}>
              tick them all
            </button>
            .
          </p>
        )}
        <FileButton picks={['.zip']} onPick={receiveFiles}>
          Import a run's zip
        </FileButton>
      </div>
    </>
  );
}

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
      <ActivityBar name="Import" activity={importing} stopLabel="Cancel the import" onStop={cancelRunImport} />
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
      <ExportOutcome />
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
  const Detail = useRunsScreen(({ debugged }) => debugged === shown.at(0)?.id) ? Debugger : RunDetail;
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <RunList runs={runs ?? []} shown={shown.map(({ id }) => id)} />
      </div>
      <div className="workspace runs">
        <Messages loadError={error} />
        {runs?.length === 0 && <NoRuns />}
        <Suspense>{shown.length === 1 && <Detail key={shown[0].id} run={shown[0]} record={records.at(0)} />}</Suspense>
        {shown.length > 1 && records.length > 0 && <CompareRuns runs={records} />}
      </div>
    </div>
  );
}
