import { cpSync, readdirSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { differingKeys } from '../../config/diff.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { configToYaml, parseConfigYaml } from '../../runs/config/yaml.ts';
import { RELEASED_FILES, releasedJson } from '../../runs/folder/testing.ts';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();
const resume = (output: string, ...more: string[]): string[] => ['train', '--output', output, '--resume', ...more];

beforeAll(() => {
  for (const [path, bytes] of Object.entries(RELEASED_FILES)) workspace.write(path, bytes);
});

describe('a run of version 0.1.0', () => {
  const length = { max_steps: 3, save_steps: 2 };
  const small = { lora_r: 1, lora_target_modules: ['q_proj'], per_device_train_batch_size: 8, eval_sample_size: 2 };

  // Both data files have copies of their rows, which that version split one by one.
  it.each([
    [
      'from-file',
      ['--config', 'train.yaml'],
      { strict_scoring: false, confidences_sum_to_less_than_1: true, grammar_loss_coef: 0 },
    ],
    ['from-preset', ['--preset', 'starter', ...overrides({ ...small, ...length })], { grammar_loss_coef: 0 }],
    ['from-table', [], { method: 'verifiable-rl' }],
  ])('%s goes on with its own settings, and takes the step that that version took', async (run, command, settings) => {
    const config = parse(workspace.text(`${run}/config.yaml`));
    // As in a run from before that key.
    workspace.write(`${run}/config.yaml`, workspace.text(`${run}/config.yaml`).replace('grammar_loss_coef: 0\n', ''));
    const logs = readdirSync(workspace.path(run)).filter((name) => name.endsWith('.jsonl'));
    const lines = () => logs.map((log) => workspace.jsonl(`${run}/${log}`));
    const [before, last] = [lines(), workspace.jsonl(`${run}/metrics.jsonl`).at(-1)!];

    expect((await workspace.succeeds(resume(run, ...command))).stderr).toContain('checkpoint-2');
    expect(config).toMatchObject(settings);
    expect(parse(workspace.text(`${run}/config.yaml`))).toMatchObject(config);
    expect(JSON.parse(workspace.text(`${run}/final/rollout_studio.json`))).toMatchObject({ step: 3, config });
    const kept = (all: typeof before) => all.map((log) => log.map((line) => (line.step < 3 ? line : line.step)));
    expect(kept(lines())).toEqual(kept(before));
    const keys = run === 'from-table' ? ['eval_f05', 'eval_mean_cost'] : ['reward', 'grad_norm', 'eval_reward'];
    expect(workspace.jsonl(`${run}/metrics.jsonl`).at(-1)).toMatchObject(
      Object.fromEntries(keys.map((key) => [key, expect.closeTo(last[key], 3)])),
    );
  });

  it.each(Object.entries(releasedJson<Record<string, TrainConfig>>('presets.json')))(
    'of the preset %s keeps every value that it began with',
    (name, values) => {
      const { config: saved } = resolveConfig([{ source: name, values }]);
      const { config } = resolveConfig([parseConfigYaml(configToYaml(saved), 'config.yaml')]);
      expect(saved).toMatchObject(values);
      expect(differingKeys([saved, config])).toEqual([]);
    },
  );
});

it('keeps the final weights when a log has been rewritten, and takes a new dataset_revision', async () => {
  const output = 'rewritten';
  await workspace.succeeds(['train', '--config', 'train.yaml', '--output', output, '--set', 'max_steps=1']);
  const longer = resume(output, ...overrides({ max_steps: 2, dataset_revision: 'v1' }));
  workspace.write(`${output}/samples.jsonl`, '{"cases": [], "step": 1}\n');
  await workspace.refuses(longer, /samples\.jsonl: each line must start with its "step"/);
  expect(readdirSync(workspace.path(output))).toContain('final');
});

it("keeps a forked adapter's template and the run's date, and refuses a base that has changed", async () => {
  cpSync(packagePath('public/starter'), workspace.path('base'), { recursive: true });
  cpSync(workspace.path('from-file/checkpoint-2'), workspace.path('adapter'), { recursive: true });
  const template = "{{ strftime_now('%d') }}";
  workspace.write('adapter/chat_template.jinja', template);
  const fork = { model_name_or_path: 'base', init_weights_from: 'adapter', log_completions: true, max_steps: 1 };
  // These zones are 26 hours apart, so they never have the same date.
  await workspace.succeeds(['train', '--config', 'train.yaml', '--output', 'fork', ...overrides(fork)], {
    env: { TZ: 'Etc/GMT+12' },
  });
  const longer = resume('fork', '--set', 'max_steps=2');

  const config = workspace.text('base/config.json');
  workspace.write('base/config.json', JSON.stringify({ ...JSON.parse(config), rms_norm_eps: 0.01 }));
  await workspace.refuses(longer, /base: the base model's config changed after this run began/);
  workspace.write('base/config.json', config);

  await workspace.succeeds(longer, { env: { TZ: 'Etc/GMT-14' } });
  const prompts = workspace.jsonl<{ prompt_ids: number[] }>('fork/rollouts.jsonl').map((line) => line.prompt_ids);
  expect(prompts).toEqual(new Array(16).fill(prompts[0]));
  expect(prompts[0].length).toBeLessThanOrEqual(2);
  expect(workspace.text('fork/final/chat_template.jinja')).toBe(template);
});
