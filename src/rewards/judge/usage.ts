import { sum } from '../../base/statistics.ts';
import type { JudgeUsage } from './types.ts';

export function totalUsage(parts: readonly JudgeUsage[]): JudgeUsage {
  const total = (key: keyof JudgeUsage): number => sum(parts.map((part) => part[key]));
  return {
    requests: total('requests'),
    promptTokens: total('promptTokens'),
    completionTokens: total('completionTokens'),
  };
}
