import type { ReactElement } from 'react';
import { caveatsOf } from '../../../eval/caveats.ts';
import type { EvaluationSummary } from '../../../workers/evaluations/protocol.ts';
import { ChartSubject } from '../../charts/ChartCard.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { counted } from '../../format.ts';
import { useResults } from '../results.ts';
import { ResultCharts } from './ResultCharts.tsx';
import { RowBrowser } from './RowBrowser.tsx';
import { ScoreTable } from './ScoreTable.tsx';
import { scoredOf } from './scored.ts';

export function Report({ evaluation }: { readonly evaluation: EvaluationSummary }): ReactElement {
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
      {scored.length > 0 && (
        <ChartSubject value={title}>
          <ScoreTable models={scored} />
          <ResultCharts models={scored} />
        </ChartSubject>
      )}
      {rows > 0 && <RowBrowser id={id} names={models.map(({ setUp }) => setUp.name)} rows={rows} />}
      {rows === 0 && status === 'running' && <p className="hint">Scores appear with the first rows.</p>}
    </div>
  );
}
