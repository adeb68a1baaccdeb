/** The warm-up's last steps, for a task that also teaches from the model's own samples. */
import { prepareToMatch } from '../tasks/matching/match.ts';
import type { Tallies, WeightedText } from '../tasks/task.ts';
import { STREAM } from './schedule.ts';
import type { SetUp } from './set-up.ts';
import { encodePiece, lengthOf, type Supervised } from './warm-up.ts';

/** What warm-up step `step`, from 1, trains on. It changes nothing, so a step that is abandoned leaves no trace. */
export async function warmUpLessons(
  run: SetUp,
  step: number,
  earlier: Tallies = [],
): Promise<{ sequences: readonly Supervised[]; tallies?: Tallies }> {
  const { config, task, warmUp, prompts, rollouts, sequenceLength, progressOf } = run;
  const [targets, { selfTeaching }, { tokenizer }] = [warmUp[step - 1], task, rollouts];
  if (!selfTeaching || step <= warmUp.length - selfTeaching.steps) return { sequences: targets };

  const drawn = await prompts.fetch(targets.map(({ index }) => index));
  const stream = [config.seed, STREAM.warmUpSamples, step];
  const groups = await rollouts.draw(drawn, config.num_generations, stream, progressOf('warming up'));
  await prepareToMatch(drawn.flatMap(({ row }) => row.answers));
  const texts = targets.map(({ text }) => text);
  const { lessons, tallies } = selfTeaching.teach(groups, texts, earlier);

  const sequences = lessons.flatMap(({ target, samples }, i) => {
    const { promptIds, imageIds } = targets[i];
    const encoded = (pieces: readonly WeightedText[]): Supervised => {
      const tokens = pieces.flatMap(({ text, weight }) =>
        encodePiece(tokenizer, promptIds, text).map((id) => ({ id, weight })),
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
    const fits = (sequence: Supervised): boolean => lengthOf(sequence) <= sequenceLength;
    return [[encoded(target)].find(fits) ?? targets[i], ...samples.map(encoded).filter(fits)];
  });
  return { sequences, tallies };
}
