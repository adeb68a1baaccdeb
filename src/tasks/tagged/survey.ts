/** One pass over the training rows, for what the grammar and the warm-up need to know of them. */
import { InputError } from '../../base/errors.ts';
import { scan, type Dataset, type Row } from '../../data/dataset.ts';
import { labelsOf } from '../../data/options.ts';
import { AnswerIndex, answerOf, comparesByValue, type Answer } from '../matching/answers.ts';
import { strip } from '../python.ts';
import { answerCount, PATTERNS, type TaggedConfig } from './config.ts';
import { readCompletion } from './reading.ts';

export interface Survey {
  /** The distinct reference answers, each as it was first spelled, in order of appearance. */
  readonly labels: readonly Answer[];
  readonly notices: readonly string[];
}

/** Reference answers as varied as this are free text, not labels. It also bounds the survey's memory. */
export const MOST_LABELS = 10_000;

const OUR_TAG = /<\/?(think|analysis|answer\d*|confidence\d*)>/;

/** The reference answers of a row that can stand between answer tags. */
export function writableReferences(config: TaggedConfig, row: Row): Answer[] {
  const byValue = comparesByValue(config.strict_scoring, row.source);
  return labelsOf(row)
    .map(strip)
    .filter((text) => text !== '' && !OUR_TAG.test(text))
    .map((text) => answerOf(text, byValue));
}

/** Reads nothing unless there are label slots or a warm-up. */
export async function surveyRows(config: TaggedConfig, train: Dataset): Promise<Survey> {
  const hasLabelSlots = config.constrained_decoding && config.answer_slot === 'labels';
  const warmsUp = config.sft_steps > 0;
  if (!hasLabelSlots && !warmsUp) return { labels: [], notices: [] };

  const index = new AnswerIndex();
  const labels = new Set<Answer>();
  const invalidRows = { count: 0, first: 0 };
  let buildsTargets = false;
  let rowNumber = 0;
  for await (const row of scan(train)) {
    rowNumber++;
    if (labels.size <= MOST_LABELS)
      for (const reference of writableReferences(config, row)) labels.add(index.first(reference));
    if (!warmsUp) continue;
    if (!row.completion) {
      buildsTargets = true;
    } else if (!readCompletion(config, row.completion, { answers: [] }).valid) {
      invalidRows.count++;
      invalidRows.first ||= rowNumber;
    }
  }

  const count = answerCount(PATTERNS[config.format_pattern], config.num_candidates);
  if ((hasLabelSlots || buildsTargets) && labels.size < count) {
    const [user, otherwise] = hasLabelSlots
      ? ['answer_slot: labels', 'set answer_slot to free']
      : ['the warm-up', 'give every row a completion'];
    throw new InputError(
      `${train.name}: ${user} needs ${count} different answers among the training rows, which have ${labels.size}. ` +
        `Add rows, lower num_candidates, or ${otherwise}.`,
    );
  }
  if (hasLabelSlots && labels.size > MOST_LABELS) {
    throw new InputError(
      `${train.name}: the training rows have over ${MOST_LABELS} different answers, too many for answer_slot: ` +
        'labels. Set answer_slot to free.',
    );
  }

  const notice =
    `${train.name}: the completion of ${invalidRows.count} of ${rowNumber} training rows is not valid for ` +
    `format_pattern ${config.format_pattern} (the first is row ${invalidRows.first}). The warm-up teaches them as they are.`;
  return { labels: [...labels], notices: invalidRows.count > 0 ? [notice] : [] };
}
