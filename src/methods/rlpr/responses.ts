/** Responses that someone has marked right or wrong, from JSON Lines of {question, reference, responses}. */
import { z } from 'zod';
import type { ByteSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { readBoolean } from '../../config/fields.ts';
import { readJsonl } from '../../data/json.ts';
import { checked } from '../../model/file-contents.ts';

const words = z.union([z.string(), z.number().transform(String)], 'must be text');
const filled = words.refine((text) => text.trim() !== '', 'is empty').transform((text) => text.trim());
const label = z.preprocess(
  (value) => (value === 0 || value === 1 ? value === 1 : readBoolean(value)),
  z.boolean('must be true or false'),
);

const schema = z.object({
  question: filled,
  reference: filled,
  /** `answer` is the response's final answer, where its text does not mark one. */
  responses: z.array(z.object({ text: z.string(), correct: label, answer: words.nullish() })),
});

export type LabelledQuestion = z.output<typeof schema>;

export interface Labelled {
  /** Those with both a right and a wrong response. No other has a ranking to get right. */
  readonly questions: readonly LabelledQuestion[];
  readonly leftOut: number;
}

export async function readLabelled(source: ByteSource): Promise<Labelled> {
  const questions: LabelledQuestion[] = [];
  let leftOut = 0;
  for await (const { place, fields } of readJsonl(source)) {
    const question = checked(schema, fields, place);
    if (new Set(question.responses.map(({ correct }) => correct)).size === 2) questions.push(question);
    else leftOut++;
  }
  if (questions.length > 0) return { questions, leftOut };
  const cause =
    leftOut > 0 ? `none of its ${leftOut} questions has both a right and a wrong response` : 'it has no questions';
  throw new InputError(`${source.name}: ${cause}.`);
}
