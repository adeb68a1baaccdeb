/** Exported folders, run as their READMEs say. */
import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { resolveModel } from '../../cli/models.ts';
import { packagePath, pythonProgram } from '../../cli/paths.ts';
import { overrides, Workspace } from '../../cli/testing.ts';
import { taskFor } from '../../methods/registry.ts';
import { openNamedModel } from '../open-model.ts';
import { scanCase } from '../../tasks/starters/scans.ts';
import { writeTalker } from './testing/talker.ts';

const workspace = new Workspace();
const SMALL = { max_steps: 2, per_device_train_batch_size: 16, eval_sample_size: 8, num_generations_eval: 2 };

async function python(folder: string, args: string[]): Promise<string> {
  const env = { ...process.env, OMP_NUM_THREADS: '1', HF_HOME: workspace.path('hf') };
  return (await promisify(execFile)(pythonProgram(), args, { cwd: workspace.path(folder), env })).stdout;
}

async function exported(name: string, preset: string, values: Record<string, unknown> = {}): Promise<void> {
  await workspace.succeeds([
    'train',
    '--preset',
    preset,
    ...overrides({ ...SMALL, ...values }),
    '--allow-rewards',
    '--output',
    `${name}-run`,
  ]);
  await workspace.succeeds(['export', '--run', `${name}-run`, '--format', 'trl', '--output', name]);
}

/** Gives the lines of the training steps. */
async function launch(name: string, ...more: string[]): Promise<Record<string, number>[]> {
  const command = /^accelerate launch (.*cpu\.yaml.*)$/m.exec(workspace.text(`${name}/README.md`))![1].split(' ');
  await python(name, ['-m', 'accelerate.commands.launch', ...command, ...more]);
  const steps = workspace.jsonl(`${name}/trial/metrics.jsonl`).filter((line) => 'grad_norm' in line);
  for (const { grad_norm } of steps) expect(grad_norm).toBeGreaterThan(0);
  console.log(name, JSON.stringify(steps.at(-1)));
  return steps;
}

async function logprobsOf(model: string, prompt: string): Promise<number[]> {
  const { stdout } = await workspace.succeeds([
    'generate',
    '--model',
    model,
    '--prompt',
    prompt,
    '--temperature',
    '1',
    '--json',
  ]);
  return JSON.parse(stdout).logprobs;
}

const SCAN = scanCase('train', 0).row;
const PROMPT = 'An adult has a headache.';

it('goes on with multi-answer RL under GSPO in two processes, resumes, and comes back to be scored', async () => {
  await exported('gspo', 'starter', { importance_sampling_level: 'sequence', beta: 0.01, save_steps: 2 });
  const steps = await launch('gspo');
  expect(steps.map(({ step }) => step)).toEqual([1, 2]);
  expect(steps[0]['rewards/format_reward/mean']).toBeGreaterThan(0.9);
  // Each process has 16 rollouts of 16 tokens, and their prompts.
  expect(steps[0].num_tokens).toBeGreaterThan(2 * 16 * 20);
  await expect(launch('gspo')).rejects.toThrow('already holds a run');
  expect(await launch('gspo', '--resume', '--set', 'max_steps=3')).toHaveLength(3);

  expect(await logprobsOf('gspo/trial/final', PROMPT)).not.toEqual(await logprobsOf('gspo-run/final', PROMPT));
  cpSync(packagePath('public/examples/before-and-after.json'), workspace.path('eval.json'));
  const bindings = ['--model', 'gspo/trial/final', '--dataset', 'gspo/data/test.parquet'];
  await workspace.succeeds(['eval', '--config', 'eval.json', ...bindings, '--output', 'scores']);
  expect(JSON.parse(workspace.text('scores/metrics.json')).after.format_rate).toBeGreaterThan(0.9);
});

it('goes on with RLPR', async () => {
  await exported('rlpr', 'starter-rlpr');
  await expect(launch('rlpr', '--set', 'system_prompt=Hi')).rejects.toThrow('the export fixed it');
  const [first] = await launch('rlpr');
  expect(first['rewards/probability_reward/mean']).toBeGreaterThan(0.1);
});

it('goes on with ROSA, fully tuned, with groups that lie across the processes', async () => {
  await exported('rosa', 'starter-rosa', { use_peft: false, learning_rate: 1e-4 });
  const [first] = await launch('rosa', '--set', 'per_device_train_batch_size=6');
  expect(first.accuracy).toBeGreaterThan(0.5);
  expect(await logprobsOf('rosa/trial/final', 'A cook has figs, pears and plums. Pick one.')).not.toEqual([]);
});

/** Of a random model, on rows with no answers. */
function ownTask(name: string, fixture: string): Record<string, unknown> {
  const rows = Array.from({ length: 12 }, (_, letters) => ({ prompt: `Say ${letters}`, letters }));
  return {
    model_name_or_path: writeTalker(workspace, `${name}-model`, fixture),
    dataset_name: workspace.writeJsonl(`${name}.jsonl`, rows),
    reward_funcs: ['near'],
    custom_rewards: {
      near: workspace.write('near.js', 'const reward = (r) => -Math.abs(r.completion.length - r.row.letters)'),
    },
    eval_sample_size: 2,
    stop: ['{7}'],
    max_steps: 0,
  };
}

it('goes on with GRPO and JavaScript, with groups that lie across the processes', async () => {
  const whole = workspace.write(
    'whole.js',
    'const reward = (r) => r.group.length === 4 && r.group.includes(r.completion)',
  );
  const values = ownTask('own', 'qwen3');
  const custom_rewards = { ...(values.custom_rewards as object), whole };
  await exported('own', 'starter-grpo', {
    ...values,
    custom_rewards,
    reward_funcs: ['near', 'whole'],
    num_generations: 4,
  });
  const steps = await launch('own', '--set', 'per_device_train_batch_size=6', '--set', 'eval_steps=2');
  expect(steps.map((step) => step['rewards/whole/mean'])).toEqual([1, 1]);
  expect(workspace.text('own/trial/metrics.jsonl')).toContain('"eval_rewards/near/mean"');
});

it.each([
  ['raw', 'llama', { apply_chat_template: false, system_prompt: 'Go on.' }],
  ['kwargs', 'qwen3', { chat_template: '{{ mark }}{{ messages[0].content }}', chat_template_kwargs: { mark: '> ' } }],
])("runs the snippets of a GRPO run with %s, on the studio's prompt", async (name, fixture, values) => {
  const settings = overrides({ ...SMALL, ...ownTask(name, fixture), ...values });
  await workspace.succeeds([
    'train',
    '--preset',
    'starter-grpo',
    ...settings,
    '--allow-rewards',
    '--output',
    `${name}-run`,
  ]);
  const { base, trainedWith } = await openNamedModel(workspace.path(`${name}-run/final`), resolveModel);
  const ids = base.tokenizer.encodeChat(taskFor(trainedWith!.config).messages({ problem: 'Write your prompt here.' }));
  for (const format of ['adapter', 'merged']) {
    const folder = `${name}-${format}`;
    await workspace.succeeds(['export', '--run', `${name}-run`, '--format', format, '--output', folder]);
    const [, snippet] = /```python\n(.*?)\n```/s.exec(workspace.text(`${folder}/README.md`))!;
    const printed = await python(folder, ['-c', `${snippet}\nprint(inputs["input_ids"][0].tolist())`]);
    expect(JSON.parse(printed.trim().split('\n').at(-1)!)).toEqual(ids);
  }
});

it('starts another model afresh, with a warm-up', async () => {
  await exported('other', 'starter', { sft_steps: 2 });
  cpSync(packagePath('public/starter'), workspace.path('bigger'), { recursive: true });
  await launch('other', '--model', workspace.path('bigger'), '--set', 'lora_r=4');
  const adapter = JSON.parse(workspace.text('other/trial/final/adapter_config.json'));
  expect(adapter).toMatchObject({ r: 4, base_model_name_or_path: workspace.path('bigger') });
  expect(await logprobsOf('other/trial/final', PROMPT)).not.toEqual([]);
});

it('repeats rows that are fewer than a batch, and measures KL from after the warm-up', async () => {
  const dataset_name = workspace.writeJsonl(
    'few.jsonl',
    ['Migraine', 'Sinusitis', 'Bronchitis'].map((answer) => ({ problem: PROMPT, answer })),
  );
  await exported('few', 'starter', { dataset_name, sft_steps: 2, beta: 0.1, use_peft: false, sft_learning_rate: 1e-4 });
  const steps = await launch('few', '--model', packagePath('public/starter'));
  expect(steps).toHaveLength(2);
  expect(steps[0].kl).toBeCloseTo(0, 6);
});

it.each([
  ['starter', 'adapter', PROMPT, '</confidence3>'],
  ['starter', 'merged', PROMPT, '</confidence3>'],
  ['starter-evo-pi', 'adapter', SCAN.problem.replace('<image>', ''), '<think>'],
  ['starter-evo-pi', 'merged', SCAN.problem.replace('<image>', ''), '<think>'],
])("runs the snippet in the card of %s's %s export", async (preset, format, text, expected) => {
  const name = `${preset}-${format}`;
  const values = { ...SMALL, evo_rounds: preset === 'starter' ? undefined : 1 };
  await workspace.succeeds([
    'train',
    '--preset',
    preset,
    ...overrides(JSON.parse(JSON.stringify(values))),
    '--output',
    `${name}-run`,
  ]);
  await workspace.succeeds(['export', '--run', `${name}-run`, '--format', format, '--output', name]);
  const snippet = /```python\n(.*?)\n```/s
    .exec(workspace.text(`${name}/README.md`))![1]
    .replace('Write your prompt here.', text);
  expect(await python(name, ['-c', `import torch; torch.manual_seed(0)\n${snippet}`])).toContain(expected);
});
