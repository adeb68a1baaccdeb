/**
 * Compares the time estimates with real times on this machine's adapter.
 *
 *     npx tsx scripts/check-estimates.ts [starter] [smollm2] [--cpu]
 *
 * `--cpu` counts this process's CPU time instead of the wall clock, which suits a software adapter on a busy machine.
 */
import { parseArgs } from 'node:util';
import { withGpu } from '../src/cli/gpu.ts';
import { resolveModel } from '../src/cli/models.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { PRESETS } from '../src/methods/registry.ts';
import { openModel } from '../src/model/pretrained.ts';
import { resolveConfig } from '../src/runs/config/resolve.ts';
import { lengthRange, sampleRows } from '../src/runs/estimate/lengths.ts';
import { measureSpeed, type Speed } from '../src/runs/estimate/speed.ts';
import { totalSeconds, trainingTime } from '../src/runs/estimate/time.ts';
import { generatedSplits } from '../src/tasks/starters/generated.ts';
import { bareRun } from './bare-run.ts';

/** Each preset, cut to minutes on a software adapter. */
const SHORT_RUNS = {
  starter: { max_steps: 6, eval_strategy: 'no' },
  smollm2: {
    sft_steps: 2,
    sft_batch_size: 2,
    max_steps: 2,
    num_generations: 4,
    per_device_train_batch_size: 8,
    gradient_accumulation_steps: 1,
    eval_sample_size: 8,
    eval_strategy: 'no',
  },
} as const;
type Name = keyof typeof SHORT_RUNS;

const { values, positionals } = parseArgs({ options: { cpu: { type: 'boolean' } }, allowPositionals: true });

function seconds(): number {
  const { user, system } = process.cpuUsage();
  return values.cpu ? (user + system) / 1e6 : performance.now() / 1000;
}

async function compare(gpu: Gpu, speed: Speed, name: Name): Promise<void> {
  const { config } = resolveConfig(
    [PRESETS[name].values, SHORT_RUNS[name]].map((values) => ({ source: name, values })),
  );
  const data = generatedSplits('starter', config.eval_sample_size);
  const model = await openModel(resolveModel(config.model_name_or_path));
  // As in the app, only the starter's tokens are counted with its own tokenizer.
  const tokenizer = name === 'starter' ? model.tokenizer : undefined;
  const [lengths] = lengthRange(config, await sampleRows(data.train), { taught: true, tokenizer });
  const rows = { train: data.train.size, heldOut: data.heldOut.size };
  const estimate = trainingTime(config, model.architecture, lengths, rows, speed);

  const marks = [seconds()];
  const training = await bareRun(config, {
    requestGpu: () => Promise.resolve(gpu),
    onProgress: ({ phase }) => mark(phase),
  });
  for await (const event of training.events()) if (event.type !== 'notice') marks.push(seconds());
  const end = seconds();

  // The last of each kind of work, when every pipeline has been compiled.
  const last = (index: number): number => marks[index] - marks[index - 1];
  const table = {
    ...(config.sft_steps > 0 && { 'a warm-up step': [estimate.warmUp / config.sft_steps, last(config.sft_steps)] }),
    'an RL step': [estimate.steps / config.max_steps, evaluationStart - marks[marks.length - 2]],
    'sampling the held-out prompts': [estimate.sampling / 2, end - evaluationStart],
    'the whole run': [totalSeconds(estimate), end - marks[0]],
  };
  for (const [work, [estimated, real]] of Object.entries(table)) {
    const cells = [
      name,
      work,
      `${estimated.toPrecision(3)} s`,
      `${real.toPrecision(3)} s`,
      (estimated / real).toFixed(2),
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
}

let evaluationStart = NaN;
let lastPhase = '';
function mark(phase: string): void {
  if (phase === 'evaluating' && lastPhase !== phase) evaluationStart = seconds();
  lastPhase = phase;
}

await withGpu(async (gpu) => {
  const start = seconds();
  const speed = await measureSpeed(gpu, seconds);
  console.log(`${gpu.adapter.name}: the probe took ${(seconds() - start).toFixed(2)} s`, speed);
  console.log('\n| Model | Work | Estimated | Real | Ratio |\n| --- | --- | --: | --: | --: |');
  for (const name of Object.keys(SHORT_RUNS) as Name[]) {
    if (positionals.length === 0 || positionals.includes(name)) await compare(gpu, speed, name);
  }
});
