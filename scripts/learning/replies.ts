/** One set of weights' replies to the rows that a comparison is scored on. They are kept, so each is drawn once. */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { textFile } from '../../src/base/bytes.ts';
import { batchesOf } from '../../src/base/lists.ts';
import { mean } from '../../src/base/statistics.ts';
import { writeFiles } from '../../src/cli/folder.ts';
import { say } from '../../src/cli/terminal.ts';
import type { TrainConfig } from '../../src/methods/registry.ts';
import { score } from '../../src/rl/hooks.ts';
import type { Prompt } from '../../src/rl/prompts.ts';
import { STREAM } from '../../src/rl/schedule.ts';
import type { SetUp } from '../../src/rl/set-up.ts';
import { withShuffledImages } from '../../src/rl/sight.ts';
import { isRight } from '../../src/tasks/plain-metrics.ts';
import type { Sampled } from '../../src/tasks/tagged/outputs.ts';
import type { Metrics } from '../../src/tasks/task.ts';
import { bareRun } from '../bare-run.ts';
import { openPyTorchPolicy, WAVE } from '../torch/policy.ts';

export interface ScoredRow extends Sampled {
  readonly metrics: Metrics;
}

export interface Request {
  /** With the weights as `init_weights_from`. */
  readonly config: TrainConfig;
  /** How many held-out rows to pass over. */
  readonly skipped: number;
  /** Whether each row is also asked once with no grammar. */
  readonly unaided?: boolean;
  readonly torch: boolean;
}

async function scoredRows(run: SetUp, prompts: readonly Prompt[], wave: number): Promise<ScoredRow[]> {
  const { config, task, hooks, rollouts } = run;
  const stream = [config.seed, STREAM.evaluation, wave];
  const groups = await rollouts.draw(prompts, config.num_generations_eval, stream, () => undefined, 'heldOut');
  const { scores, weights, ...rest } = await score(run, groups);
  return groups.map((group, g) => {
    const { row } = group;
    const described = group.rollouts.map(({ text }) => task.describe(text, row));
    const right = described.flatMap(({ answers }) => answers.filter(({ correct }) => correct));
    const metrics = {
      ...hooks.evaluate?.([group], { ...rest, scores: [scores[g]], weights: weights && [weights[g]] }).metrics,
      reward: mean(scores[g].map(({ reward }) => reward)),
      accuracy: mean(described.map((each) => Number(isRight(each)))),
      format_rate: mean(described.map(({ valid }) => Number(valid))),
      distinct_right_answers: new Set(right.map(({ gold }) => gold)).size,
    };
    const outputs = group.rollouts.map(({ text, completionIds }) => ({ text, tokens: completionIds.length }));
    return { row: { answers: row.answers }, outputs, metrics };
  });
}

/** `path` holds what has been drawn so far. Every set of weights meets the same random draws. */
export async function repliesOf(path: string, { config, skipped, unaided, torch }: Request): Promise<ScoredRow[]> {
  const empty = { waves: [] as ScoredRow[][], isWhole: false };
  const kept = existsSync(path) ? (JSON.parse(await readFile(path, 'utf8')) as typeof empty) : empty;
  if (kept.isWhole) return kept.waves.flat();

  const trainer = await bareRun(config, torch ? { openPolicy: openPyTorchPolicy } : {});
  const { run } = trainer;
  const prompts = (await run.heldOut.all()).slice(skipped);
  const [waves, shuffledWaves] = [prompts, withShuffledImages(prompts)].map((all) => batchesOf(all, WAVE));
  const alone = { ...run, rollouts: run.rollouts.unaided(), config: { ...config, num_generations_eval: 1 } };
  for (let wave = kept.waves.length; wave < waves.length; wave++) {
    const rows = await scoredRows(run, waves[wave], wave);
    const free = unaided ? await scoredRows(alone, waves[wave], wave) : undefined;
    const blind = config.eval_shuffled_images ? await scoredRows(run, shuffledWaves[wave], wave) : undefined;
    rows.forEach(({ metrics }, i) => {
      if (free) metrics.unaided_format_rate = free[i].metrics.format_rate;
      if (blind) metrics.shuffled_images_accuracy = blind[i].metrics.accuracy;
    });
    kept.isWhole = kept.waves.push(rows) === waves.length;
    await writeFiles(dirname(path), [textFile(basename(path), JSON.stringify(kept))]);
    say(`${path}: ${kept.waves.flat().length} of ${prompts.length} rows`);
  }
  trainer.dispose();
  return kept.waves.flat();
}
