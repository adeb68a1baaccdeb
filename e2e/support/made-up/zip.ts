import { zipped } from '../../../src/base/testing.ts';
import { PRESETS, type TrainConfig } from '../../../src/methods/registry.ts';
import { resolveConfig } from '../../../src/runs/config/resolve.ts';
import { configToYaml } from '../../../src/runs/config/yaml.ts';
import { jsonLines, scratchFile } from '../files.ts';
import { madeUpStep, type MadeUpStep } from './steps.ts';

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
