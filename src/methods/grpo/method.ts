/** GRPO with nothing added: the user's prompts as they are, and the user's rewards, with TRL's defaults. */
import { isMapping, oneOf, type ValuesOf } from '../../config/fields.ts';
import type { StockConfig } from '../../rewards/stock/kinds.ts';
import { STOCK_REWARDS } from '../../rewards/stock/rewards.ts';
import { EXTRACTORS } from '../../tasks/extract.ts';
import { PLAIN_REWARDS } from '../../tasks/plain.ts';
import type { Method } from '../method.ts';
import { presets } from './presets.ts';

const keys = { answer_extractor: oneOf(EXTRACTORS).default('auto') };

export const grpo: Method<StockConfig & ValuesOf<typeof keys>> = {
  name: 'grpo',
  title: 'GRPO',
  presets,
  ownTaskPreset: 'smollm2-grpo',
  keys,
  answersAreOptional: true,
  rewardNames: PLAIN_REWARDS,
  rewards: STOCK_REWARDS,
  headlineMetrics: [
    'success',
    'turns',
    'accuracy',
    'answer_brier',
    'answer_ece',
    'mean_length',
    'distinct_completions',
  ],
  rewardWeight: 1,
  defaults: ({ custom_rewards: own }) => ({
    reward_funcs: isMapping(own) && Object.keys(own).length > 0 ? Object.keys(own) : ['accuracy'],
    scale_rewards: 'group',
    use_bias_correction_kl: true,
    max_prompt_length: null,
    max_completion_length: 512,
    num_generations_eval: null,
  }),
  trl: {},
};
