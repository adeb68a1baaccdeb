/** The rewards that the form offers, and what each pays. */
import type { StockName } from '../../../rewards/stock/kinds.ts';

const ANY_TASK = {
  accuracy: "1 if the reply's answer matches a right answer.",
  regex: '1 if a pattern is found in the reply.',
  json_schema: '1 if the reply is JSON that fits a schema.',
  judge: 'How sure another model is that the reply meets a rubric.',
};

const TRL = {
  accuracy_reward: '1 if the boxed maths matches a right answer.',
  reasoning_accuracy_reward: '1 if the maths after </think> matches a right answer.',
  think_format_reward: '1 if the reply opens with <think>, and closes it.',
  get_cosine_scaled_reward: 'More for a short right reply, and less for a short wrong one.',
  get_repetition_penalty_reward: 'Minus the share of repeated runs of tokens.',
  get_soft_overlong_punishment: 'From 0 down to −1 as a reply nears a length.',
};

const OPEN_R1 = {
  format: '1 for <think> and then <answer>, each tag on its own line.',
  tag_count: 'A quarter for each think or answer tag that stands once.',
  reasoning_steps: 'A third for each marked step, up to 1.',
  length: "0.5 for its group's shortest reply, down to −0.5 for the longest.",
  cosine: TRL.get_cosine_scaled_reward,
  repetition_penalty: 'Minus the share of repeated runs of words.',
  soft_overlong_punishment: TRL.get_soft_overlong_punishment,
};

const TURNS = {
  tool_calls: "Up to 1, as the reply's tool calls match the row's.",
  environment: "What the environment's steps paid, added up.",
};

export const REWARD_GROUPS = { 'For any task': { ...ANY_TASK, ...TURNS }, "TRL's": TRL, "open-r1's": OPEN_R1 };

export const PAYS: Readonly<Partial<Record<string, string>>> = {
  ...ANY_TASK,
  ...TURNS,
  ...TRL,
  ...OPEN_R1,
} satisfies Record<StockName, string>;
