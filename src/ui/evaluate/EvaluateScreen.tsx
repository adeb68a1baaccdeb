import { Suspense, useEffect, type ReactElement } from 'react';
import { caveatsOf } from '../../eval/results.ts';
import type { EvaluationSummary } from '../../workers/evaluations/protocol.ts';
import { ChartSubject } from '../charts/ChartCard.tsx';
import { Segments } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { counted } from '../format.ts';
import { ALL_PANELS } from '../methods/panels.ts';
import { refreshEvaluations, useEvaluations } from './evaluations.ts';
import { EvaluatePanel } from './panel/EvaluatePanel.tsx';
import { useEvaluating } from './progress.ts';
import { EvaluationHeader } from './report/EvaluationHeader.tsx';
import { ResultCharts } from './report/ResultCharts.tsx';
import { RowBrowser } from './report/RowBrowser.tsx';
import { ScoreTable } from './report/ScoreTable.tsx';
import { TaskScores } from './report/TaskScores.tsx';
import { scoredOf, useResults } from './results.ts';
import './evaluate.css';

function Report({ evaluation }: { readonly evaluation: EvaluationSummary }): ReactElement {
  const { id, title, status, reusedRows } = evaluation;
  const { models = [], rows = 0, error } = useResults(id);
  const scored = scoredOf(models);
  const notes = [
    ...(reusedRows > 0 ? [`${counted(reusedRows, 'row')} came from an earlier evaluation of the same work.`] : []),
    ...models.flatMap((result) =>
      [...result.setUp.notices, ...caveatsOf(result)].map((text) => `${result.setUp.name}: ${text}`),
    ),
  ];
  return (
    <div className="scrolling-cards eval-report" role="region" aria-label="Results" tabIndex={0}>
      {status === 'failed' && (
        <Notice tone="error">
          <strong>The evaluation failed.</strong> {evaluation.error}
        </Notice>
      )}
      {error && <Notice tone="error">{error}</Notice>}
      {notes.length > 0 && <Notice tone="info">{notes.join('\n')}</Notice>}
      <ChartSubject value={title}>
        {scored.length > 0 && <ScoreTable models={scored} />}
        <TaskScores results={models} />
        {scored.length > 0 && <ResultCharts models={scored} />}
      </ChartSubject>
      {rows > 0 && <RowBrowser id={id} models={models} rows={rows} />}
      {rows === 0 && status === 'running' && <p className="hint">Scores appear with the first rows.</p>}
    </div>
  );
}

function Hint(): ReactElement {
  return (
    <section className="empty-state">
      <h2>Score a checkpoint</h2>
      <p className="empty-lead">
        Set models side by side on held-out rows: what your rewards pay them, how often they are right, and whether
        their confidence can be trusted. Press <strong>Evaluate</strong> beside a checkpoint in Runs, drop an eval
        config on this page, or begin with an example.
      </p>
    </section>
  );
}

function Evaluations(): ReactElement {
  const { evaluations, shownId, error } = useEvaluations();
  useEffect(() => void refreshEvaluations(), []);
  const shown = evaluations?.find(({ id }) => id === shownId) ?? evaluations?.at(0);
  return (
    <>
      {error && (
        <Notice tone="error" onDismiss={() => useEvaluations.setState({ error: undefined })}>
          {error}
        </Notice>
      )}
      {evaluations && shown && (
        <>
          <EvaluationHeader evaluation={shown} all={evaluations} />
          <Report key={shown.id} evaluation={shown} />
        </>
      )}
      {evaluations && !shown && <Hint />}
    </>
  );
}

const SUBJECTS = [
  { label: 'Models', Form: EvaluatePanel, Report: Evaluations },
  ...ALL_PANELS.flatMap(({ check }) => check ?? []),
];

export function EvaluateScreen(): ReactElement {
  const shown = useEvaluating(({ subject }) => SUBJECTS.find(({ label }) => label === subject) ?? SUBJECTS[0]);
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <div className="eval-subject">
          <Segments
            label="What to evaluate"
            value={shown.label}
            options={Object.fromEntries(SUBJECTS.map(({ label }) => [label, label]))}
            onChange={(subject) => useEvaluating.setState({ subject })}
          />
        </div>
        <Suspense>
          <shown.Form />
        </Suspense>
      </div>
      <div className="workspace">
        <Suspense>
          <shown.Report />
        </Suspense>
      </div>
    </div>
  );
}
