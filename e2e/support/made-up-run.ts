/** A run that nobody trained: noisy curves under the loop's own metric names. */
import { zipped } from '../../src/base/testing.ts';
import { PRESETS, type TrainConfig } from '../../src/methods/registry.ts';
import { resolveConfig } from '../../src/runs/config/resolve.ts';
import { configToYaml } from '../../src/runs/config/yaml.ts';
import type { MultiAnswerDetail } from '../../src/tasks/tagged/evaluate.ts';
import type { Metrics } from '../../src/tasks/task.ts';
import { jsonLines, scratchFile } from './files.ts';

const EVAL_STEPS = 10;

interface MadeUpStep {
  readonly step: number;
  readonly metrics: Metrics;
  readonly detail?: MultiAnswerDetail;
}

const NOISY = [
  ...['reward', 'reward_std', 'loss', 'policy_loss', 'grad_norm', 'entropy', 'kl', 'learning_rate', 'epoch'],
  ...['format', 'accuracy', 'brier'].flatMap((name) => [`rewards/${name}_reward/mean`, `rewards/${name}_reward/std`]),
  ...['mean', 'min', 'max'].flatMap((name) => [`completions/${name}_length`, `completions/${name}_terminated_length`]),
  ...['low_mean', 'low_min', 'high_mean', 'high_max', 'region_mean'].map((name) => `clip_ratio/${name}`),
  ...['pass@1', 'pass@3', 'num_correct', 'num_tokens'],
];
const HELD_OUT = ['reward', 'format_rate', 'hit_rate', 'coverage', 'brier_skill', 'distinct_answers'];

function noise(step: number, stream: number): number {
  return Math.abs(Math.sin(step * 12.9898 + stream * 78.233) * 43_758.5453) % 1;
}

function detailAt(step: number, error: number): MultiAnswerDetail {
  return {
    cases: 400,
    outputs: 1200,
    guided: false,
    reliability: Array.from({ length: 10 }, (_, bin) => ({
      lower: bin / 10,
      upper: (bin + 1) / 10,
      // So that a test can tell which step a diagram is of.
      count: bin === 0 ? step + 1 : Math.ceil((step + 1) * noise(step, bin)),
      confidence: (bin + 0.5) / 10,
      accuracy: ((bin + 0.5) / 10) * (1 - error),
    })),
    distinctAnswers: [0, 0, 0, 120, 170, 90, 10, 2].map((count, bin) => Math.round(count * (0.5 + noise(step, bin)))),
    answerMass: ['Influenza', '=1+1', '<b>&"\u0001', '感冒'.repeat(20), ...'ABCDEFGH'].map((answer, rank) => {
      const share = (1 + noise(step, rank)) / (10 + 2 * rank);
      return { answer, share, correctShare: share / 2, goldShare: 1 / 12 };
    }),
    otherMass: 0,
    massByRank: [0.33, 0.33, 0.33],
  };
}

/** A healthy step of a run of `total`. Runs with different seeds have different curves. */
export function madeUpStep(step: number, total: number, seed = 0): MadeUpStep {
  const learned = 1 - Math.exp((-(4 + seed) * step) / total);
  const curve = (stream: number): number =>
    Number((0.35 + (0.2 + 0.25 * noise(seed, stream)) * learned + 0.2 * noise(step, stream + seed)).toPrecision(9));
  const metrics: Metrics = {};
  if (step > 0) {
    NOISY.forEach((name, stream) => (metrics[name] = curve(stream)));
    metrics.frac_reward_zero_std = curve(50) / 4;
    metrics['completions/clipped_ratio'] = curve(51) / 10;
  }
  if (step % EVAL_STEPS !== 0) return { step, metrics };
  HELD_OUT.forEach((name, stream) => (metrics[`eval_${name}`] = curve(60 + stream)));
  metrics.eval_candidate_brier = (1.2 - curve(70)) / 3;
  metrics.eval_candidate_ece = (1.1 - curve(71)) / 2;
  metrics.eval_rank_constant_brier = 0.2;
  metrics.eval_constant_baseline_coverage = 0.3;
  return { step, metrics, detail: detailAt(step, 1 - learned) };
}

interface MadeUpRun {
  readonly steps: number;
  readonly seed?: number;
  readonly config?: Partial<TrainConfig>;
  /** Changes a step's metrics. */
  readonly metrics?: (step: MadeUpStep) => Record<string, number | null>;
  /** More files, or undefined to leave one out. */
  readonly files?: Record<string, string | undefined>;
}

/** The zip of a run with logs and no weights. Gives its path. */
export async function madeUpZip(name: string, run: MadeUpRun): Promise<string> {
  const values = {
    ...PRESETS.starter.values,
    run_name: name,
    max_steps: run.steps,
    seed: run.seed ?? 0,
    ...run.config,
  };
  const steps = Array.from({ length: run.steps + 1 }, (_, step) => madeUpStep(step, run.steps, run.seed));
  const files = {
    'config.yaml': configToYaml(resolveConfig([{ source: name, values }]).config),
    'metrics.jsonl': jsonLines(steps.map((each) => ({ step: each.step, ...each.metrics, ...run.metrics?.(each) }))),
    'held-out.jsonl': jsonLines(steps.flatMap(({ step, detail }) => (detail ? [{ step, detail }] : []))),
    ...run.files,
  };
  const entries = Object.entries(files).flatMap(([path, text]) => (text ? [[`${name}/${path}`, text]] : []));
  return scratchFile(`${name}.zip`, await zipped(Object.fromEntries(entries)));
}
