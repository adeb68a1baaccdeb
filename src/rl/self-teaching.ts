/** The warm-up's last steps, for a task that also teaches from the model's own samples. */
import { sum } from '../base/statistics.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import type { Tallies, Teacher, WeightedText } from '../tasks/task.ts';
import { STREAM } from './schedule.ts';
import type { SetUp } from './set-up.ts';
import { encodePiece, lengthOf, type Supervised } from './warm-up.ts';

interface Stage {
  readonly name: 'targets' | 'samples' | 'distilling';
  /** Its steps, from 1. */
  readonly first: number;
  readonly last: number;
}

function stageOf({ task, warmUp: { length } }: SetUp, step: number): Stage {
  const { steps = 0, distillingSteps = 0 } = task.selfTeaching ?? {};
  const [plain, sampled] = [steps, distillingSteps].map((count) => Math.max(0, length - count));
  if (step <= plain) return { name: 'targets', first: 1, last: plain };
  if (step <= sampled) return { name: 'samples', first: plain + 1, last: sampled };
  return { name: 'distilling', first: sampled + 1, last: length };
}

/** Gives the step's learning rate. If the step is abandoned, it can be begun again. */
export function beginWarmUpStep(run: SetUp, step: number): number {
  const { name, first, last } = stageOf(run, step);
  if (name === 'targets') return run.config.sft_learning_rate;
  // Adam would remember an earlier stage's larger gradients to the end, and so take small steps.
  if (step === first) run.policy.optimizer.reset();
  if (step === first && name === 'distilling') run.policy.keepReference();
  // It falls over the stage's second half, or the last batches' noise would stay.
  return run.config.sft_learning_rate * Math.min(1, (last - step + 1) / Math.ceil((last - first + 1) / 2));
}

/** The reference policy. What comes before a piece goes in as a prompt, whose tokens are not scored. */
function teacherOf({ policy, rollouts, sight, sequenceLength }: SetUp, rows: readonly Supervised[]): Teacher {
  return async (questions) => {
    const sequences = questions.flatMap(({ group, before, next }) => {
      const { promptIds, imageIds } = rows[group];
      const encode = (piece: string): number[] => encodePiece(rollouts.tokenizer, promptIds, piece);
      const context = [...promptIds, ...before.flatMap(encode)];
      return next.map(encode).map((completionIds) => ({
        // The lesson of a reply that has to be cut is too long as well, and is left out.
        promptIds: context.slice(0, sequenceLength - completionIds.length),
        imageIds,
        completionIds,
      }));
    });
    const scores = await policy.referenceLogprobs(await sight.shown(sequences));
    const totals = scores.map(({ logprobs }) => sum([...logprobs]));
    return questions.map(({ next }) => totals.splice(0, next.length));
  };
}

/** What warm-up step `step` trains on. It changes nothing, so a step that is abandoned leaves no trace. */
export async function warmUpLessons(
  run: SetUp,
  step: number,
  earlier: Tallies = [],
): Promise<{ sequences: readonly Supervised[]; tallies?: Tallies }> {
  const { config, task, warmUp, prompts, rollouts, sequenceLength, progressOf } = run;
  const [targets, { selfTeaching }, { tokenizer }, stage] = [warmUp[step - 1], task, rollouts, stageOf(run, step)];
  if (!selfTeaching || stage.name === 'targets') return { sequences: targets };

  const drawn = await prompts.fetch(targets.map(({ index }) => index));
  const stream = [config.seed, STREAM.warmUpSamples, step];
  const groups = await rollouts.draw(drawn, config.num_generations, stream, progressOf('warming up'));
  await prepareToMatch(drawn.flatMap(({ row }) => row.answers));
  const texts = targets.map(({ text }) => text);
  const { lessons, tallies } =
    stage.name === 'distilling'
      ? { lessons: await selfTeaching.distil(groups, texts, teacherOf(run, targets)), tallies: undefined }
      : selfTeaching.teach(groups, texts, earlier);

  const sequences = lessons.flatMap(({ target, samples }, i) => {
    const { promptIds, imageIds, text } = targets[i];
    // A row's own turns, which are ids and no text.
    if (text === '') return targets[i];
    const encoded = (pieces: readonly WeightedText[]): Supervised => {
      const tokens = pieces.flatMap((piece) =>
        encodePiece(tokenizer, promptIds, piece.text).map((id) => ({ id, weight: piece.weight })),
      );
      tokens.push({ id: tokenizer.stopIds[0], weight: pieces[pieces.length - 1].weight });
      // What follows the last token with any weight need not run.
      tokens.length = tokens.findLastIndex(({ weight }) => weight > 0) + 1;
      return {
        promptIds,
        imageIds,
        completionIds: tokens.map(({ id }) => id),
        weights: tokens.map(({ weight }) => weight),
      };
    };
    // Text can take more tokens afresh than it was written with.
    const fits = (sequence: Supervised): boolean =>
      sequence.completionIds.length > 0 && lengthOf(sequence) <= sequenceLength;
    return [[encoded(target)].find(fits) ?? targets[i], ...samples.map(encoded).filter(fits)];
  });
  return { sequences, tallies };
}
