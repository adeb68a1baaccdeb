/** What the sampler logged in a run of a small model, replayed in PyTorch by python/check_run.py. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { overrides, Workspace } from '../cli/testing.ts';
import { FIXTURES } from '../model/testing/folders.ts';
import { runPython } from '../model/testing/python.ts';

const workspace = new Workspace();

test('a step under a grammar replays from the weights that the warm-up left, and from no others', async (context) => {
  const rows = ['cough', 'fever', 'rash', 'pain'].map((problem, i) => ({ problem, answers: [`flu ${i}`, 'croup'] }));
  workspace.writeJsonl('rows.jsonl', rows);
  workspace.write(
    'run.yaml',
    JSON.stringify({
      model_name_or_path: join(FIXTURES, 'qwen2/model'),
      dataset_name: 'rows.jsonl',
      format_pattern: 'multi_answer',
      num_candidates: 2,
      system_prompt: '',
      constrained_decoding: true,
      answer_slot: 'labels',
      max_think_tokens: 4,
      max_completion_length: 170,
      temperature: 0.7,
      use_peft: true,
      sft_steps: 2,
      sft_batch_size: 1,
      sft_learning_rate: 0.01,
      num_generations: 2,
      per_device_train_batch_size: 4,
      gradient_accumulation_steps: 1,
      eval_sample_size: 0,
      log_completions: true,
    }),
  );
  for (const [output, max_steps] of Object.entries({ start: 0, run: 1 })) {
    await workspace.succeeds(['train', '--config', 'run.yaml', '--output', output, ...overrides({ max_steps })]);
  }

  const replay = (...more: string[]): Promise<string> => runPython('check_run.py', [workspace.path('run'), ...more]);
  const report = await replay('--weights', workspace.path('start/final'), '--tolerance', '1e-4');
  await context.annotate(report);
  expect(JSON.parse(report)).toMatchObject({ rollouts: 4, bounded_tokens: 0 });
  await expect(replay()).rejects.toThrow('The log-probabilities differ');
});
