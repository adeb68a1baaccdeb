import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

const SMALL = {
  dataset_name: packagePath('../shared/data/ddxplus/train.parquet'),
  sft_steps: 1,
  sft_batch_size: 1,
  closing_steps: 1,
  max_steps: 3,
  num_generations: 4,
  per_device_train_batch_size: 4,
  gradient_accumulation_steps: 1,
  eval_sample_size: 1,
  log_completions: true,
  save_steps: 2,
};

it('takes RLCR steps with SmolLM2 on DDXPlus, and both exports give its log-probabilities in PyTorch', async () => {
  await workspace.succeeds(['train', '--preset', 'smollm2', '--output', 'run', ...overrides(SMALL)]);
  const steps = workspace.jsonl('run/metrics.jsonl').slice(1);
  expect(steps.map(({ step }) => step)).toEqual([1, 2, 3]);
  for (const { grad_norm, reward_std } of steps) {
    // With the entropy bonus alone there would still be a gradient.
    expect(reward_std).toBeGreaterThan(0);
    expect(grad_norm).toBeGreaterThan(0);
  }

  await workspace.expectPyTorchReplays('run', 3);
});

it('with no scoring key, is hung up on, resumes, and ends with the weights of a run that was never stopped', async () => {
  const { closing_steps, save_steps, ...small } = SMALL;
  const config = {
    ...small,
    model_name_or_path: 'HuggingFaceTB/SmolLM2-135M-Instruct',
    use_peft: true,
    learning_rate: 2e-4,
    format_pattern: 'multi_answer_no_analysis',
    num_candidates: 3,
    reward_funcs: ['format', 'accuracy', 'brier'],
    system_prompt: 'Give {K} likely diagnoses, each with its probability.',
    constrained_decoding: true,
    answer_slot: 'labels',
    think_text: 'Weighing the evidence.',
    max_completion_length: 128,
    eval_sample_size: 0,
    sft_steps: 0,
    kernel_variants: 'default',
  };
  const train = (output: string) => [
    'train',
    '--config',
    workspace.write('rlcr.yaml', JSON.stringify(config)),
    '--output',
    output,
  ];
  await workspace.succeeds(train('straight'));
  const onOutput = (output: string, child) => output.includes('step 1/3') && !child.killed && child.kill('SIGHUP');
  expect((await workspace.rollout(train('hung-up'), { onOutput })).code).toBe(129);
  expect((await workspace.succeeds([...train('hung-up'), '--resume'])).stderr).toContain('checkpoint-1');

  const steps = workspace.jsonl('straight/metrics.jsonl').filter(({ step }) => step > 0);
  expect(steps.map((step) => step['rewards/brier_reward/std'] > 0 && step.grad_norm > 0)).toEqual([true, true, true]);
  const [resumed, straight] = ['hung-up', 'straight'].map((run) =>
    readFileSync(workspace.path(`${run}/final/adapter_model.safetensors`)),
  );
  expect(resumed.equals(straight)).toBe(true);
});
