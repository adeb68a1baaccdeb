/** Scores a stored evaluation, and pages through its rows. */
import { mean } from '../../base/statistics.ts';
import { resultFiles, rowViews } from '../../eval/files.ts';
import type { ModelResult, RowView, SampleView } from '../../eval/results.ts';
import { summarise } from '../../eval/summary.ts';
import type { ModelRun } from '../../eval/types.ts';
import { getEvaluation, readBatches } from '../../storage/evaluations.ts';
import { gathered } from '../../storage/files.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { withDatabase } from '../database.ts';
import { serve } from '../serve.ts';
import type { ResultsWorker, RowOutcome, RowPage, RowQuery } from './protocol.ts';

function isRight({ candidates }: SampleView): boolean {
  return candidates.at(0)?.correct ?? false;
}

/** NaN without two models that have a total. */
function gainOf(models: readonly (readonly SampleView[])[]): number {
  const means = models.map((samples) => mean(samples.flatMap(({ reward }) => reward ?? [])));
  return means.length > 1 ? means[means.length - 1] - means[0] : NaN;
}

/** Each is given the samples of the models that have answered the row. */
const OUTCOMES: Readonly<Record<RowOutcome, (models: readonly (readonly SampleView[])[]) => boolean>> = {
  all: () => true,
  right: (models) => models.length > 0 && models.flat().every(isRight),
  wrong: (models) => !models.flat().every(isRight),
  disagree: (models) => new Set(models.map((samples) => samples.filter(isRight).length / samples.length)).size > 1,
  unparsable: (models) => models.flat().some(({ parsable }) => !parsable),
  higher: (models) => gainOf(models) > 0,
  lower: (models) => gainOf(models) < 0,
  truncated: (models) => models.flat().some(({ truncated }) => truncated),
};

function pageOf(rows: readonly RowView[], { text, outcome, first, count }: RowQuery): RowPage {
  const wanted = text.trim().toLowerCase();
  const matching = rows.filter(({ problem, answers, samples }) => {
    const models = samples.flatMap((own) => (own?.length ? [own] : []));
    const texts = [problem, ...answers, ...models.flat().map((sample) => sample.text)];
    return OUTCOMES[outcome](models) && texts.some((each) => each.toLowerCase().includes(wanted));
  });
  return { matching: matching.length, rows: matching.slice(first, first + count) };
}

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
