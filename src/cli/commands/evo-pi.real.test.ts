import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

it('trains SmolVLM on VQA-RAD, with the base model as its judge', async () => {
  const values = {
    dataset_name: packagePath('../shared/data/vqa-rad'),
    system_prompt: 'Think, then answer.',
    evo_mode: 'fixed',
    evo_judge: 'HuggingFaceTB/SmolVLM-256M-Instruct',
    evo_principles: ['Describe what is visible before drawing a conclusion.'],
    evo_judge_check: false,
    sft_steps: 0,
    max_steps: 1,
    num_generations: 4,
    per_device_train_batch_size: 4,
    steps_per_generation: 1,
    max_think_tokens: 12,
    max_answer_tokens: 3,
    eval_sample_size: 0,
  };
  await workspace.succeeds(['train', '--preset', 'smolvlm-evo-pi', '--output', 'run', ...overrides(values)]);
  const [step] = workspace.jsonl('run/metrics.jsonl').slice(-1);
  const [{ cases }] = workspace.jsonl('run/samples.jsonl');
  console.log(
    step,
    cases[0].problem,
    cases[0].rollouts.map(({ text }) => text),
  );
  expect(cases[0].images).toHaveLength(1);
  expect(step['rewards/principles_reward/std']).toBeGreaterThan(0);
  expect(step.grad_norm).toBeGreaterThan(0);
});
