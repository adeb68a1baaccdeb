/**
 * Prints labelled responses for `rollout reward-quality`.
 * With no argument, the app's example. With the path of ProtoQA's dev.jsonl, a set that a rule cannot mark.
 */
import { Random } from '../src/base/random.ts';
import { inputFile } from '../src/cli/input-file.ts';
import { printResult } from '../src/cli/terminal.ts';
import { clustersIn, PROTOQA_LAYOUTS } from '../src/data/clusters.ts';
import { readJsonl } from '../src/data/json.ts';
import { valueAt } from '../src/data/paths.ts';
import type { Fields } from '../src/data/table.ts';
import type { LabelledQuestion } from '../src/methods/rlpr/reward-check.ts';
import { FEWEST, sumRow } from '../src/tasks/starters/sums.ts';
import { working } from './starter/sums.ts';

const EXAMPLES = 24;
const EACH_KIND = 3;
const NUMBER_WORDS = 'two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen'.split(' ');

/** Half of the responses give their number in words, which the rule does not take for the reference. */
function sumQuestion(index: number): LabelledQuestion {
  const random = new Random(index);
  const row = sumRow('held-out', index);
  const responses = Array.from({ length: 2 * EACH_KIND }, () => {
    const counts = working(row, random);
    const last = counts[counts.length - 1];
    const answer = `${random.next() < 0.5 ? last : NUMBER_WORDS[last - FEWEST]} ${row.fruit}`;
    const steps = counts.map((count) => ` that makes ${count}`).join('');
    return {
      text: `<think>${steps} </think>\n<answer> ${answer} </answer>`,
      correct: `${last} ${row.fruit}` === row.answers[0],
    };
  });
  return { question: row.problem, reference: row.answers[0], responses };
}

/** The reference is a wording from the largest cluster that has several. Its others are right, and other clusters' wrong. */
function surveyQuestion(fields: Fields, random: Random): LabelledQuestion | undefined {
  const [{ problem, answers: column }] = PROTOQA_LAYOUTS;
  const wordings = [valueAt(fields, column)].flat(2).map((wording) => String(wording).trim());
  const clusters = clustersIn(fields, [column], wordings) ?? [];
  const chosen = clusters.find(({ answers }) => answers.length > 1);
  if (!chosen) return undefined;
  const [reference, ...right] = random.shuffled(chosen.answers);
  const wrong = random.shuffled(
    clusters.flatMap(({ answers }) => answers).filter((each) => !chosen.answers.includes(each)),
  );
  const marked = (texts: readonly string[], correct: boolean): LabelledQuestion['responses'] =>
    texts.slice(0, EACH_KIND).map((text) => ({ text, correct }));
  return {
    question: String(valueAt(fields, problem)),
    reference,
    responses: [...marked(right, true), ...marked(wrong, false)],
  };
}

const path = process.argv.at(2);
if (path === undefined) {
  for (let index = 0; index < EXAMPLES; index++) printResult(JSON.stringify(sumQuestion(index)));
} else {
  const random = new Random(0);
  for await (const { fields } of readJsonl(await inputFile(path))) {
    const question = surveyQuestion(fields, random);
    if (question) printResult(JSON.stringify(question));
  }
}
