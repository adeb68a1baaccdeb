/** What each stock reward pays. TRL counts tokens where open-r1 counts characters or words. */
import { meaningOf } from '../../base/answers/key.ts';
import type { Row } from '../../data/dataset.ts';
import { prefillOf } from '../../tasks/chat.ts';
import { referenceIndex } from '../../tasks/matching/answers.ts';
import { isRight } from '../../tasks/plain-metrics.ts';
import { words } from '../../tasks/python.ts';
import type { Group, Rollout, Task } from '../../tasks/task.ts';
import type { Reward } from '../reward.ts';
import { stockLogName, type StockConfig, type StockName } from './kinds.ts';
import { typesetAnswer } from './math-verify.ts';
import { patternOf } from './pattern.ts';
import { schemaCheck } from './schema.ts';

type Rule = (rollout: Rollout, group: Group) => number | boolean;

/** NaN, TRL's None, where the reference answer is not mathematics. */
function mathAccuracy(reply: string, { answers }: Row): number {
  if (!answers.some((reference) => meaningOf(reference).maths)) return NaN;
  return Number(referenceIndex(typesetAnswer(reply) ?? '', answers) >= 0);
}

/** From a short reply's value to a long one's as `progress` goes from 0 to 1. `wrongWhenShort` is the library's default. */
function cosineScaled(config: StockConfig, correct: number, progress: number, wrongWhenShort: number): number {
  if (Number.isNaN(correct)) return NaN;
  const [short, long] = correct
    ? [config.cosine_max_value_correct, config.cosine_min_value_correct]
    : [config.cosine_min_value_wrong ?? wrongWhenShort, config.cosine_max_value_wrong];
  return long + ((short - long) * (1 + Math.cos(Math.min(progress, 1) * Math.PI))) / 2;
}

function repetition(
  { repetition_n_grams: n, repetition_max_penalty: most }: StockConfig,
  items: readonly unknown[],
): number {
  const grams = items.slice(n - 1).map((_, start) => items.slice(start, start + n).join(' '));
  const repeats = grams.length - new Set(grams).size;
  return repeats > 0 ? (most * repeats) / grams.length : 0;
}

/** DAPO's: 0, then down to -1 over the last `soft_punish_cache` tokens. */
function softOverlong(config: StockConfig, usualLimit: number, usualCache: number): Rule {
  const [limit, cache] = [config.max_completion_len ?? usualLimit, config.soft_punish_cache ?? usualCache];
  return ({ completionIds: { length } }) =>
    length <= limit - cache ? 0 : Math.max(-1, (limit - cache - length) / cache);
}

const characters = ({ text }: Rollout): number => [...text].length;

/** Kimi 1.5's: 0.5 for a group's shortest and -0.5 for its longest. Being short earns nothing for a wrong answer. */
function brevity(task: Task): Rule {
  return (rollout, { row, rollouts }) => {
    const lengths = rollouts.map(characters).sort((a, b) => a - b);
    const span = lengths[lengths.length - 1] - lengths[0];
    const value = span > 0 ? 0.5 - (characters(rollout) - lengths[0]) / span : 0;
    return row.answers.length === 0 || isRight(task.describe(rollout.text, row)) ? value : Math.min(0, value);
  };
}

const TAGS = ['<think>\n', '\n</think>\n', '\n<answer>\n', '\n</answer>'];
const STEP = /Step \d+:|^\d+\.|\n[-*]|(?:First|Second|Next|Finally),/g;

const RULES: Readonly<Record<StockName, (config: StockConfig, task: Task) => Rule>> = {
  accuracy_reward:
    () =>
    ({ text }, { row }) =>
      mathAccuracy(text, row),
  reasoning_accuracy_reward:
    () =>
    ({ text }, { row }) =>
      text.includes('</think>') && mathAccuracy(text.slice(text.lastIndexOf('</think>')), row),
  think_format_reward:
    () =>
    ({ text }) =>
      text.lastIndexOf('<think>') === 0 && text.includes('</think>'),
  get_cosine_scaled_reward:
    (config) =>
    ({ text, completionIds }, { row }) => {
      const longest = config.cosine_max_len ?? config.max_completion_length;
      return cosineScaled(config, mathAccuracy(text, row), completionIds.length / longest, -1);
    },
  get_repetition_penalty_reward:
    (config) =>
    ({ completionIds }) =>
      repetition(config, completionIds),
  get_soft_overlong_punishment: (config) => softOverlong(config, 1280, 256),

  tag_count:
    () =>
    ({ text }) =>
      TAGS.filter((tag) => text.split(tag).length === 2).length / TAGS.length,
  reasoning_steps:
    () =>
    ({ text }) =>
      Math.min(1, (text.match(STEP)?.length ?? 0) / 3),
  length: (_, task) => brevity(task),
  cosine:
    (config, task) =>
    (rollout, { row }) => {
      const correct = Number(isRight(task.describe(rollout.text, row)));
      return cosineScaled(config, correct, characters(rollout) / (config.cosine_max_len ?? 1000), 0);
    },
  repetition_penalty:
    (config) =>
    ({ text }) =>
      repetition(config, words(text.toLowerCase())),
  soft_overlong_punishment: (config) => softOverlong(config, 16384, 4096),

  regex({ reward_regex: source }) {
    const pattern = patternOf(source ?? '');
    return ({ text }) => pattern?.test(text) ?? false;
  },
  json_schema({ reward_json_schema: schema }) {
    const fits = schemaCheck(schema ?? {});
    return ({ text }, { row }) => fits(text, prefillOf(row));
  },
};

export function stockRule(name: StockName, config: StockConfig, task: Task): Rule {
  return RULES[name](config, task);
}

export function stockReward(name: StockName, config: StockConfig, task: Task): Reward {
  const rule = stockRule(name, config, task);
  return {
    logName: stockLogName(name),
    score: (groups) => ({
      values: groups.map((group) => group.rollouts.map((rollout) => Number(rule(rollout, group)))),
    }),
  };
}
