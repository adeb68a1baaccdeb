/**
 * Scores adapters of the `smollm2` preset on a test file, with the grammar and without, on the PyTorch back end. Each is
 * NAME=FOLDER, or NAME alone for the base model. Replies are kept in --output, so a second call adds only what is new.
 */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { textFile } from '../../src/base/bytes.ts';
import { InputError } from '../../src/base/errors.ts';
import { openSplit } from '../../src/cli/datasets.ts';
import { writeFiles } from '../../src/cli/folder.ts';
import { printResult, say } from '../../src/cli/terminal.ts';
import { PRESETS } from '../../src/methods/registry.ts';
import { STREAM } from '../../src/rl/schedule.ts';
import { resolveConfig } from '../../src/runs/config/resolve.ts';
import { intervalOf, once, resample, type Statistic, type Statistics } from '../../src/tasks/metrics/statistic.ts';
import { readOutputs, type Sampled } from '../../src/tasks/tagged/outputs.ts';
import { soundStatistics } from '../../src/tasks/tagged/sound-metrics.ts';
import { bareRun } from '../bare-run.ts';
import { markdownTable } from '../learning/results.ts';
import { openPyTorchPolicy, WAVE } from './policy.ts';

const KEYS = ['format_rate', 'coverage', 'candidate_brier', 'rank_constant_brier', 'brier_skill', 'candidate_ece'];
const RESAMPLES = 2000;

type Replies = Record<'on' | 'off', Sampled[]>;

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  options: { train: text, test: text, output: text, against: text },
  allowPositionals: true,
});
const { train, test, output, against } = values;
if (!train || !test || !output) throw new InputError('Give --train, --test and --output, and then the models.');
const { size } = await openSplit(test, 'test');
const data = { dataset_name: train, eval_dataset_name: test, eval_sample_size: size, sft_steps: 0 };
const { config } = resolveConfig([PRESETS.smollm2.values, data].map((each) => ({ source: 'report', values: each })));

async function draw(adapter: string | null): Promise<Replies> {
  const { run: parts } = await bareRun({ ...config, init_weights_from: adapter }, { openPolicy: openPyTorchPolicy });
  const samplers = { on: parts.rollouts, off: parts.rollouts.unaided() };
  const prompts = await parts.heldOut.all();
  const replies: Replies = { on: [], off: [] };
  for (let first = 0; first < prompts.length; first += WAVE) {
    for (const grammar of ['on', 'off'] as const) {
      const stream = [config.seed, STREAM.evaluation, first];
      const groups = await samplers[grammar].draw(prompts.slice(first, first + WAVE), 1, stream, () => undefined);
      for (const { row, rollouts } of groups) {
        const outputs = rollouts.map(({ text, completionIds }) => ({ text, tokens: completionIds.length }));
        replies[grammar].push({ row: { answers: row.answers }, outputs });
      }
    }
    say(`${adapter ?? 'base'}: ${replies.on.length} of ${prompts.length} cases`);
  }
  parts.policy.dispose();
  return replies;
}

async function repliesOf(folder: string, name: string, adapter: string | null): Promise<Replies> {
  const path = join(folder, `${name}.json`);
  if (!existsSync(path)) await writeFiles(folder, [textFile(`${name}.json`, JSON.stringify(await draw(adapter)))]);
  return JSON.parse(await readFile(path, 'utf8')) as Replies;
}

function withInterval(statistic: Statistic, rows: number): string {
  const value = statistic(once(rows));
  const resampled = Float64Array.from({ length: RESAMPLES }, (_, index) => statistic(resample(rows, index)));
  const ends = intervalOf(value, resampled)?.map((end) => end.toFixed(3));
  return ends ? `${value.toFixed(3)} [${ends.join(', ')}]` : '';
}

const scored: { name: string; grammar: string; rows: number; statistics: Statistics }[] = [];
for (const [name, adapter = null] of positionals.map((each): (string | undefined)[] => each.split('='))) {
  for (const [grammar, sampled] of Object.entries(await repliesOf(output, name!, adapter))) {
    const statistics = soundStatistics(config, readOutputs(config, sampled));
    scored.push({ name: name!, grammar, rows: sampled.length, statistics });
  }
}

const own = scored.map(({ name, grammar, rows, statistics }) => [
  ...[name, grammar],
  ...KEYS.map((key) => withInterval(statistics[key], rows)),
]);
printResult(markdownTable(['', 'grammar', ...KEYS], own));
const [{ rows, statistics: first }] = scored;
printResult(
  `\nThe constant answer covers ${withInterval(first.constant_baseline_coverage, rows)}, over ${rows} cases.`,
);

const paired = scored.flatMap(({ name, grammar, statistics }) => {
  const other = scored.find((each) => each.name === against && each.grammar === grammar)?.statistics;
  if (!other || name === against) return [];
  const gain = (key: string): string => withInterval((weights) => statistics[key](weights) - other[key](weights), rows);
  return [[name, grammar, ...KEYS.map(gain)]];
});
if (paired.length > 0) printResult(`\n${markdownTable([`Less ${against}`, 'grammar', ...KEYS], paired)}`);
