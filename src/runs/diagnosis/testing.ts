/** Runs to diagnose. `starter-logs.json` is from `rollout train` on three presets: some of the metrics, to two figures. */
import { readFileSync } from 'node:fs';
import type { LoggedStep } from '../../base/metric-log.ts';
import { PRESETS, type TrainConfig } from '../../methods/registry.ts';
import { resolveConfig } from '../config/resolve.ts';
import type { LoggedRun } from './finding.ts';

type Preset = 'starter' | 'starter-rlvr' | 'starter-grpo';

const LOGS = JSON.parse(readFileSync(new URL('starter-logs.json', import.meta.url), 'utf8')) as Record<
  Preset,
  Record<string, number[]>
>;
const [STEPS, EVAL_STEPS] = [60, 10];

export function starterRun(changes: Partial<TrainConfig> = {}, preset: Preset = 'starter'): Omit<LoggedRun, 'metrics'> {
  const layers = [PRESETS[preset].values, changes].map((values) => ({ source: 'test', values }));
  return { config: resolveConfig(layers).config, totalSteps: STEPS, heldOutRows: 400 };
}

/** The healthy steps, with `trouble` in place of their metrics from step `first` to `last`. */
export function starterSteps(
  trouble: Record<string, number> = {},
  [first, last] = [1, STEPS],
  preset: Preset = 'starter',
): LoggedStep[] {
  return Array.from({ length: STEPS + 1 }, (_, step) => {
    const measured = Object.entries({ ...LOGS[preset], ...trouble }).flatMap(([name]): [string, number][] => {
      const index = name.startsWith('eval_') ? step / EVAL_STEPS : step - 1;
      if (!Number.isInteger(index) || index < 0) return [];
      const value = name in trouble && step >= first && step <= last ? trouble[name] : LOGS[preset][name]?.[index];
      return value === undefined ? [] : [[name, value]];
    });
    return { step, metrics: Object.fromEntries(measured) };
  });
}
