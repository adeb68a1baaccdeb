/** What the metrics that are no one method's are called on a chart, and how to read each. */
import type { MethodPanel } from './panel.ts';

export const SHARED_GLOSSES: NonNullable<MethodPanel['metrics']> = {
  reward: ['Reward', 'Up is better. Runs compare only if their weights do.'],
  reward_std: ['Spread of rewards', 'Over the batch. At 0, nothing can be learned.'],
  frac_reward_zero_std: ['Flat groups', 'Equal rewards in a group teach nothing. Low is better.'],
  grad_norm: ['Gradient norm', 'Before clipping. At 0, nothing is being learned.'],
  entropy: ['Entropy', 'Nats a token. Near 0, the model has stopped exploring.'],
  loss: ['Loss', 'It says little: unlike a supervised loss, it need not fall.'],
  grammar_loss: ['Grammar loss', 'Nats a token. Near 0, the format holds unaided.'],
  kl: ['KL divergence', 'How far the model has moved from where RL began.'],
  learning_rate: ['Learning rate', 'As applied, after the schedule.'],
  'completions/mean_length': ['Length', 'Mean tokens a completion.'],
  'completions/clipped_ratio': ['Truncation', 'The share of completions cut off. Low is better.'],
  accuracy: ['Accuracy', 'Replies with a right answer. Up is better.'],
  distinct_completions: ['Distinct replies', "The share of a prompt's replies that differ."],
  distinct_2: ['Distinct word pairs', 'The share that differ. It falls as a sample grows.'],
  success: ['Success', 'Episodes that ended well. Up is better.'],
  turns: ['Turns', "The model's turns in an episode."],
  turn_limit_ratio: ['Out of turns', 'Episodes that max_turns ended.'],
  'tools/call_frequency': ['Tool calls', 'Calls in an episode.'],
  'tools/failure_frequency': ['Failed calls', 'The share that got an error. Low is better.'],
  eval_success: ['Held-out success', 'Episodes that ended well. Up is better.'],
  eval_reward: ['Held-out reward', 'Up is better. Runs compare only if their weights do.'],
  eval_candidate_brier: ['Held-out Brier score', 'The squared error of the confidences. Lower is better.'],
  eval_brier_skill: ['Held-out Brier skill', 'Above 0, it beats the best constant confidence.'],
  eval_candidate_ece: ['Held-out ECE', 'The gap between confidence and accuracy. Lower is better.'],
  eval_candidate_auroc: ['Held-out AUROC', 'Above 0.5, right answers get more confidence.'],
  eval_coverage: ['Held-out coverage', 'Different right answers a prompt. Up is better.'],
  eval_hit_rate: ['Held-out hit rate', 'Completions with a right answer. Up is better.'],
  eval_accuracy: ['Held-out accuracy', 'How often the top answer is right. Up is better.'],
  eval_answer_brier: ['Held-out Brier score', "The squared error of the answer's own probability. Lower is better."],
  eval_answer_ece: ['Held-out ECE', "The gap between the answer's own probability and accuracy. Lower is better."],
  eval_mean_length: ['Held-out length', 'Mean tokens a completion.'],
  eval_distinct_completions: ['Held-out distinct replies', "The share of a prompt's replies that differ."],
  eval_unaided_format_rate: ['Format rate, unaided', 'With the grammar off, as an export writes. Up is better.'],
  eval_format_rate: ['Held-out format rate', 'Completions that could be parsed. Up is better.'],
  eval_distinct_answers: ['Held-out distinct answers', "Over a prompt's samples. Up is more varied."],
};

export function sharedGloss(name: string): { title: string; hint: string } {
  const [title, hint] = SHARED_GLOSSES[name];
  return { title, hint };
}
