import type { RowView, SampleView } from '../../eval/results.ts';
import type { RowOutcome, RowPage, RowQuery } from './protocol.ts';

function isRight({ candidates }: SampleView): boolean {
  return candidates.at(0)?.correct ?? false;
}

/** Each is given the samples of the models that have answered the row. */
const OUTCOMES: Readonly<Record<RowOutcome, (models: readonly (readonly SampleView[])[]) => boolean>> = {
  all: () => true,
  right: (models) => models.length > 0 && models.flat().every(isRight),
  wrong: (models) => !models.flat().every(isRight),
  disagree: (models) => new Set(models.map((samples) => samples.filter(isRight).length / samples.length)).size > 1,
  unparsable: (models) => models.flat().some(({ parsable }) => !parsable),
};

export function pageOf(rows: readonly RowView[], { text, outcome, first, count }: RowQuery): RowPage {
  const wanted = text.trim().toLowerCase();
  const matching = rows.filter(({ problem, answers, samples }) => {
    const models = samples.flatMap((own) => (own?.length ? [own] : []));
    const texts = [problem, ...answers, ...models.flat().map((sample) => sample.text)];
    return OUTCOMES[outcome](models) && texts.some((each) => each.toLowerCase().includes(wanted));
  });
  return { matching: matching.length, rows: matching.slice(first, first + count) };
}
