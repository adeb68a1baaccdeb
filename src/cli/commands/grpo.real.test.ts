import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

const SMALL = {
  max_steps: 2,
  save_steps: 1,
  per_device_train_batch_size: 8,
  eval_sample_size: 0,
  log_completions: true,
};

it('takes steps on GSM8K that PyTorch replays, from a recipe whose model did not fit', async () => {
  const recipe = workspace.write(
    'recipe.yaml',
    `model_name_or_path: Qwen/Qwen2.5-7B-Instruct
dataset_name: ${packagePath('../shared/data/gsm8k')}
dataset_prompt_column: prompt
reward_funcs: [accuracy, get_repetition_penalty_reward]
repetition_n_grams: 1
answer_extractor: last_number
num_generations: 4
max_completion_length: 32
use_vllm: true`,
  );
  const command = [
    'train',
    '--config',
    recipe,
    '--output',
    'fitted',
    ...overrides({ ...SMALL, per_device_train_batch_size: 4 }),
  ];
  await workspace.refuses(command, /Add --fit/);
  const { stderr } = await workspace.succeeds([...command, '--fit']);
  expect(stderr).toContain('--set model_name_or_path=HuggingFaceTB/SmolLM2-135M-Instruct');
  for (const { grad_norm } of workspace.jsonl('fitted/metrics.jsonl')) expect(grad_norm).toBeGreaterThan(0);
  await workspace.expectPyTorchReplays('fitted', 2);
  expect((await workspace.succeeds([...command, '--fit', '--resume'])).stderr).toContain('this run has finished');
});
