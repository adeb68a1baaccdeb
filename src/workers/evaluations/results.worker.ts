import { resultFiles } from '../../eval/files.ts';
import type { ModelResult, RowView } from '../../eval/results.ts';
import { rowViews } from '../../eval/rows.ts';
import { summarise } from '../../eval/summary.ts';
import type { ModelRun } from '../../eval/types.ts';
import { getEvaluation, readBatches } from '../../storage/evaluations.ts';
import { gathered } from '../../storage/files.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { withDatabase } from '../database.ts';
import { serve } from '../serve.ts';
import type { ResultsWorker } from './protocol.ts';
import { pageOf } from './row-filter.ts';

/** The evaluation in view, with what has been worked out from its rows so far. */
interface Opened {
  readonly id: number;
  readonly runs: readonly ModelRun[];
  results?: ModelResult[];
  views?: RowView[];
}

let latest: Opened | undefined;

/** Rows are only ever added, so only the new ones are read. */
function open(id: number): Promise<Opened> {
  return withDatabase(async (database) => {
    const { setUps, rowCounts } = await getEvaluation(database, id);
    const known = latest?.id === id ? latest : undefined;
    if (known?.runs.every(({ setUp, rows }) => rows.length >= (rowCounts[setUp.key] ?? 0))) return known;
    const runs = await Promise.all(
      setUps.map(async (setUp, index) => {
        const rows = known?.runs[index].rows ?? [];
        return { setUp, rows: rows.concat(...(await readBatches(database, id, setUp.key, rows.length))) };
      }),
    );
    await prepareToMatch(runs.flatMap(({ rows }) => rows.flatMap(({ answers }) => answers)));
    return (latest = { id, runs });
  });
}

function resultsOf(opened: Opened): ModelResult[] {
  return (opened.results ??= summarise(opened.runs));
}

serve<ResultsWorker>({
  async results(id, withIntervals) {
    const opened = await open(id);
    return withIntervals ? resultsOf(opened) : summarise(opened.runs, { resamples: 0 });
  },
  async rows(id, query) {
    const opened = await open(id);
    return pageOf((opened.views ??= rowViews(opened.runs)), query);
  },
  async file(id, name) {
    const opened = await open(id);
    const file = resultFiles(opened.runs, resultsOf(opened)).find(({ path }) => path === name)!;
    return gathered(file.chunks());
  },
});
