/** The rows of an evaluation, with its models side by side: for people, and under upstream's column names. */
import { readCompletion } from '../tasks/tagged/reading.ts';
import { plainColumns } from './plain.ts';
import type { RowView, SampleView } from './results.ts';
import { goldsOf, rulesOf } from './rules.ts';
import type { EvaluatedRow, ModelRun, ModelSetUp } from './types.ts';

/** Every model has the same rows, as far as it has come. */
function furthest(runs: readonly ModelRun[]): readonly EvaluatedRow[] {
  return runs.reduce<readonly EvaluatedRow[]>((most, { rows }) => (rows.length > most.length ? rows : most), []);
}

function samplesOf(setUp: ModelSetUp, row: EvaluatedRow): SampleView[] {
  const [rules, golds] = [rulesOf(setUp), goldsOf(row)];
  return row.outputs.map(({ text, appended, tokens, truncated }) => {
    const { valid, candidates, forecasts } = readCompletion(rules, text, golds);
    const views = candidates.map(({ answer, position, correct }) => ({
      answer: answer.text,
      confidence: forecasts.find((each) => each.position === position)?.confidence ?? null,
      correct,
    }));
    return { text, appended, tokens, truncated, parsable: valid, candidates: views };
  });
}

export function rowViews(runs: readonly ModelRun[]): RowView[] {
  return furthest(runs).map(({ index, id, problem, images, answers }) => ({
    index,
    id,
    problem,
    images,
    answers,
    samples: runs.map(({ setUp, rows }) => (index < rows.length ? samplesOf(setUp, rows[index]) : null)),
  }));
}

function modelColumns(setUp: ModelSetUp, row: EvaluatedRow): Record<string, unknown> {
  const { samples, checkFn } = setUp;
  const texts = row.outputs.map(({ text, appended }) => text + appended);
  const views = checkFn === null ? [] : samplesOf(setUp, row);
  return {
    prompt: row.prompt,
    ...Object.fromEntries(Array.from({ length: samples }, (_, index) => [`output_${index}`, texts.at(index) ?? null])),
    ...(checkFn !== null && {
      ...plainColumns(setUp, row),
      parsable: views.map(({ parsable }) => Number(parsable)),
      candidates: views.map(({ candidates }) => candidates),
    }),
    ...(row.outputs.at(0)?.rewards && { rewards: row.outputs.map(({ rewards }) => rewards) }),
    too_long: row.outputs.length === 0,
  };
}

/** The data's own columns, `id`, and each model's columns with its name and a hyphen before them. */
export function* rowRecords(runs: readonly ModelRun[]): Generator<Record<string, unknown>> {
  for (const { index, id, problem, answers, source, extra } of furthest(runs)) {
    // The hash takes the name `id`, as it does upstream.
    const { id: ownId, ...others }: Record<string, string | undefined> = extra ?? {};
    const ofModels = runs.flatMap(({ setUp, rows }) =>
      Object.entries(index < rows.length ? modelColumns(setUp, rows[index]) : {}).map(
        ([column, value]) => [`${setUp.name}-${column}`, value] as const,
      ),
    );
    yield {
      ...others,
      ...(ownId !== undefined && { original_id: ownId }),
      id,
      problem,
      answers,
      ...(source !== undefined && { source }),
      ...Object.fromEntries(ofModels),
    };
  }
}
