/** Builders that this folder's tests share. */
import type { Row } from '../../data/dataset.ts';
import { taskFor, type TrainConfig } from '../../methods/registry.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import type { Group, Metrics, References } from '../task.ts';

/** Three answers with confidences, unless `values` says otherwise. */
export function configWith(values: Partial<TrainConfig> = {}): TrainConfig {
  const base: Partial<TrainConfig> = {
    format_pattern: 'multi_answer_no_analysis',
    num_candidates: 3,
    reward_funcs: ['format', 'accuracy', 'brier'],
  };
  return resolveConfig([{ source: 'test', values: { ...base, ...values } }]).config;
}

export function pairsText(...pairs: readonly (readonly [answer: string, confidence: number | string])[]): string {
  const elements = pairs.map(([answer, confidence], index) => {
    const n = index + 1;
    return `<answer${n}>${answer}</answer${n}><confidence${n}>${confidence}</confidence${n}>`;
  });
  return `<think>hm</think>${elements.join('')}`;
}

/** The task's own rewards for a reply that no model wrote, in the order of `reward_funcs`. */
export function scoreText(config: TrainConfig, text: string, references: References): Metrics {
  const scores = taskFor(config).score({ text }, references);
  return Object.fromEntries(config.reward_funcs.map((name) => [name, scores[name]]));
}

/** Every rollout is ten tokens long. */
export function groupOf(row: Partial<Row>, texts: readonly string[], meanEntropy = 0): Group {
  const zeros = new Array<number>(10).fill(0);
  return {
    row: { problem: '', answers: [], ...row },
    promptIds: [],
    rollouts: texts.map((text) => ({
      text,
      completionIds: zeros,
      logprobs: zeros,
      lossMask: zeros.map(() => 1),
      meanEntropy,
      truncated: false,
    })),
  };
}

/** A token a character. */
export const CHARACTERS = {
  size: 100,
  encode: (text: string): number[] => Array.from(text, (character) => character.charCodeAt(0)),
};
