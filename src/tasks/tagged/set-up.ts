/** Settings that can be scored, as the paper's code would score them, but that a model could learn nothing from. */
import { InputError } from '../../base/errors.ts';
import { answerCount, PATTERNS, selfSteps, type RewardName, type TaggedConfig } from './config.ts';
import { obedientReply } from './prompts.ts';
import { readCompletion } from './reading.ts';

const NEED_CONFIDENCES: readonly string[] = ['brier', 'response_constraint', 'combined_format_and_constraint'];

export function checkSetUp(config: TaggedConfig): void {
  const { format_pattern: name, num_candidates: count } = config;
  const { family, hasConfidence } = PATTERNS[name];
  const paid = config.reward_funcs.filter(
    (reward, index) => config.reward_weights[index] !== 0 || (reward === 'brier' && config.enable_adaptive_brier),
  );
  const needy = paid.find((reward) => NEED_CONFIDENCES.includes(reward));

  if (family === 'single' && count !== 1) {
    throw new InputError(`format_pattern ${name} has one answer, so num_candidates must be 1, not ${count}.`);
  }
  if (family === 'multi' && hasConfidence && count === 1 && !config.strict_scoring) {
    throw new InputError(
      `With num_candidates 1, no natural completion is valid for format_pattern ${name}. ` +
        'Set strict_scoring to true, or use rlcr_single_answer.',
    );
  }
  if (needy && !hasConfidence) {
    throw new InputError(
      `reward_funcs has ${needy}, which is always 0 because format_pattern ${name} has no confidences. ` +
        'Remove it, or choose a pattern that has them.',
    );
  }
  if (selfSteps(config) > 0 && !hasConfidence) {
    throw new InputError(
      `sft_confidences is self, but format_pattern ${name} has no confidences to teach. ` +
        'Set it to random, or choose a pattern that has them.',
    );
  }
  if (needy && family === 'legacy' && count !== 1) {
    throw new InputError(
      `reward_funcs has ${needy}, which is always 0 under format_pattern ${name} unless num_candidates is 1.`,
    );
  }
}

/** Settings that work, though probably not as meant. */
export function setUpNotices(config: TaggedConfig): string[] {
  const { format_pattern: name, sys_prompt_name: prompt } = config;
  const pattern = PATTERNS[name];
  const notices: string[] = [];

  if (prompt !== null && config.system_prompt === null) {
    const reply = obedientReply(prompt, config.num_candidates);
    if (!readCompletion(config, reply, { answers: [] }).valid) {
      notices.push(`A reply that follows sys_prompt_name ${prompt} is not valid for format_pattern ${name}.`);
    }
  }
  if (prompt !== null && config.system_prompt !== null) {
    notices.push(
      `sys_prompt_name ${prompt} is not used, because system_prompt is set. Set system_prompt to null to use it.`,
    );
  }
  if (config.answer_slot === 'labels' && !config.constrained_decoding) {
    notices.push('answer_slot: labels does not limit rollouts, because constrained_decoding is false.');
  }
  if (config.sft_self_steps !== null && config.sft_confidences !== 'self') {
    notices.push('sft_self_steps does nothing, because sft_confidences is not self.');
  }
  if (config.enable_adaptive_brier && !config.reward_funcs.includes('brier')) {
    notices.push('enable_adaptive_brier does nothing, because reward_funcs has no brier.');
  }

  const silent: RewardName[] = [];
  if (pattern.family === 'legacy') silent.push('pass_at_1', 'pass_at_3');
  if (pattern.family === 'legacy' && config.num_candidates === null) silent.push('uniqueness');
  if (!pattern.hasConfidence || answerCount(pattern, config.num_candidates) > 1) {
    silent.push('mean_confidence', 'confidence_one_or_zero');
  }
  for (const reward of silent.filter((each) => config.reward_funcs.includes(each))) {
    notices.push(`The ${reward} reward is 0 for every completion in the layout of format_pattern ${name}.`);
  }
  return notices;
}
