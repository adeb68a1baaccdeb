import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
} from 'node:fs';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { BUILT_IN_KEYS, PRESETS } from '../../methods/registry.ts';
import { readTrainedWeights } from '../../model/adapter.ts';
import type { HostTensors } from '../../model/types.ts';
import { folderFiles } from '../folder.ts';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

const LABELS = ['flu', 'cold', 'gout', 'acne'];
const ROWS = Array.from({ length: 10 }, (_, i) => ({ problem: `case ${i}`, answers: [LABELS[i % 4]] }));
const CONFIG = `
model_name_or_path: base
dataset_name: rows.jsonl
system_prompt: ''
format_pattern: rlcr_single_answer
num_candidates: 1
strict_scoring: true
reward_funcs: [accuracy, brier]
constrained_decoding: true
answer_slot: labels
think_text: a
analysis_text: b
max_completion_length: 120
use_peft: true
lora_r: 4
learning_rate: 1e-2
num_generations: 4
per_device_train_batch_size: 8
max_steps: 5
save_steps: 2
log_completions: true
report_to: [wandb]
`;

/** Runs out of room in the middle of the first line that step 5 logs. */
const FULL_DISK = `
import { open } from 'node:fs/promises';
const handle = await open(process.execPath);
const prototype = Object.getPrototypeOf(handle);
await handle.close();
const { appendFile } = prototype;
prototype.appendFile = async function (text) {
  if (!text.startsWith('{"step":5')) return appendFile.call(this, text);
  await appendFile.call(this, text.slice(0, 20));
  throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
};
`;

const train = (output: string, ...more: string[]): string[] => [
  ...['train', '--config', 'train.yaml', '--output', output],
  ...more,
];
const resume = (output: string, ...more: string[]): string[] => ['train', '--output', output, '--resume', ...more];
const entries = (folder: string): string[] => readdirSync(workspace.path(folder)).sort();
const weightsIn = async (folder: string): Promise<HostTensors> =>
  (await readTrainedWeights(folderFiles(workspace.path(folder)))).tensors;

/** A copy of a finished run, as a kill -9 just before its last checkpoint would have left it. */
function killedCopy(run: string, copy: string): void {
  cpSync(workspace.path(run), workspace.path(copy), { recursive: true });
  for (const name of ['final', 'checkpoint-5']) rmSync(workspace.path(`${copy}/${name}`), { recursive: true });
  appendFileSync(workspace.path(`${copy}/metrics.jsonl`), '{"step":1');
}

async function expectSameRun(run: string, reference: string): Promise<void> {
  for (const log of ['metrics.jsonl', 'rollouts.jsonl', 'held-out.jsonl']) {
    expect(workspace.text(`${run}/${log}`)).toBe(workspace.text(`${reference}/${log}`));
  }
  expect(await weightsIn(`${run}/final`)).toEqual(await weightsIn(`${reference}/final`));
}

let first: { stdout: string; stderr: string };

beforeAll(async () => {
  cpSync(packagePath('python/fixtures/llama/model'), workspace.path('base'), { recursive: true });
  mkdirSync(workspace.path('elsewhere'));
  workspace.writeJsonl('rows.jsonl', ROWS);
  workspace.write('train.yaml', CONFIG);
  first = await workspace.succeeds(train('run'));
});

describe('a run', () => {
  it('prints its result on stdout, and its notices and progress on stderr', () => {
    expect(first.stdout).toBe('run/final\n');
    expect(first.stderr).toMatch(
      /ignoring report_to.*8 rows to train on and 2 held out.*(Adapter|Device): .*step 5\/5/s,
    );
  });

  it('is resumed by the command that began it, though its preset has changed since', async () => {
    const then = { sft_steps: 60, max_steps: 100, lr_scheduler_type: 'constant', learning_rate: 1e-4 };
    const values = { ...PRESETS.smollm2.values, ...then, reward_weights: [1, 1, 1], entropy_coef: 0.01 };
    cpSync(workspace.path('run'), workspace.path('earlier'), { recursive: true });
    workspace.write(
      'earlier/config.yaml',
      JSON.stringify({ ...values, grammar_loss_coef: undefined, sft_confidences: undefined }),
    );
    const { stderr } = await workspace.succeeds(resume('earlier', '--preset', 'smollm2'));
    expect(stderr).toMatch(/the preset is not read.*this run has finished/s);
  });

  it('writes its folder', () => {
    expect(entries('run')).toEqual([
      ...['checkpoint-2', 'checkpoint-4', 'checkpoint-5', 'config.yaml', 'final'],
      ...['held-out.jsonl', 'metrics.jsonl', 'rollouts.jsonl', 'run.json', 'samples.jsonl'],
    ]);
    expect(entries('run/final')).toEqual(['adapter_config.json', 'adapter_model.safetensors', 'rollout_studio.json']);
    expect(Object.keys(parse(workspace.text('run/config.yaml')))).toEqual(BUILT_IN_KEYS);
    expect(JSON.parse(workspace.text('run/checkpoint-2/checkpoint.json'))).toMatchObject({
      format_version: 2,
      step: 2,
    });
  });

  it('logs every step, with held-out scores at the start and the end', () => {
    const lines = workspace.jsonl('run/metrics.jsonl');
    expect(lines.map((line) => line.step)).toEqual([0, 1, 2, 3, 4, 5]);
    expect(lines.filter((line) => 'eval_candidate_brier' in line).map((line) => line.step)).toEqual([0, 5]);
    expect(lines[1].learning_rate).toBe(1e-2);
    expect(lines[1].grad_norm).toBeGreaterThan(0);
  });

  it('logs every rollout, with all that a replay needs', () => {
    type Line = { step: number; group: number; completion_ids: number[]; logprobs: number[]; allowed_ids: number[][] };
    const lines = workspace.jsonl<Line>('run/rollouts.jsonl');
    expect(lines).toHaveLength(40);
    expect(
      lines
        .slice(0, 9)
        .map(({ step, group }) => `${step}.${group}`)
        .join(' '),
    ).toBe('1.0 1.0 1.0 1.0 1.1 1.1 1.1 1.1 2.0');
    expect(Object.keys(lines[0])).toEqual([
      ...['step', 'group', 'prompt_ids', 'completion_ids', 'loss_mask', 'logprobs', 'truncated', 'text'],
      ...['rewards', 'reward', 'advantage', 'allowed_ids'],
    ]);
    for (const { completion_ids, logprobs, allowed_ids } of lines) {
      expect(logprobs).toHaveLength(completion_ids.length);
      expect(completion_ids.every((id, position) => allowed_ids[position].includes(id))).toBe(true);
    }
  });

  it('saves the starting policy when it is given no steps, where a run was killed after its first file', async () => {
    workspace.write('start/run.json', workspace.text('run/run.json'));
    await workspace.succeeds(train('start', ...overrides({ max_steps: 0, eval_sample_size: 0 })));
    expect(workspace.jsonl('start/metrics.jsonl').filter(({ step }) => step > 0)).toEqual([]);
    const weights = [...(await weightsIn('start/final'))];
    const zeros = weights.filter(([, { data }]) => data.every((value) => value === 0));
    expect(zeros).toHaveLength(weights.length / 2);
    expect(zeros.every(([name]) => name.includes('lora_B'))).toBe(true);
  });

  it('trains the starter preset with no files', async () => {
    const small = { max_steps: 1, per_device_train_batch_size: 16, eval_sample_size: 4 };
    await workspace.succeeds(['train', '--preset', 'starter', '--output', 'starter-run', ...overrides(small)]);
    expect(workspace.jsonl('starter-run/metrics.jsonl')[1].grad_norm).toBeGreaterThan(0);
  });
});

describe('--resume', () => {
  it('after Ctrl-C, and from another folder, equals the run that was never stopped', async () => {
    let pressed = false;
    const stopped = await workspace.rollout(train('stopped', ...overrides({ save_steps: 100, save_total_limit: 1 })), {
      onOutput(output, child) {
        if (!pressed && output.includes('step 0/5')) pressed = child.kill('SIGINT');
      },
    });
    expect(stopped.code, stopped.stderr).toBe(130);
    expect(stopped.stdout).toMatch(/^stopped\/checkpoint-[0-4]\n$/);
    expect(entries('stopped')).not.toContain('final');

    await workspace.succeeds(resume('../stopped'), { cwd: 'elsewhere' });
    await expectSameRun('stopped', 'run');
    expect(entries('stopped').filter((name) => name.startsWith('checkpoint'))).toEqual(['checkpoint-5']);
  });

  it('after the terminal is closed, has saved where it stood', async () => {
    const { code } = await workspace.rollout(train('hung-up', '--set', 'save_steps=100'), {
      onOutput(output, child) {
        if (!output.includes('step 1/5')) return;
        for (const stream of [child.stdout, child.stderr]) stream?.destroy();
        child.kill('SIGHUP');
      },
    });
    expect(code).toBe(129);
    const { step } = workspace.jsonl('hung-up/metrics.jsonl').at(-1)!;
    expect((await workspace.succeeds(resume('hung-up'))).stderr).toContain(`checkpoint-${step}.`);
    await expectSameRun('hung-up', 'run');
  });

  it('is refused while the run lives, even suspended, and right after kill -9 equals one never stopped', async () => {
    let second: Promise<void> | undefined;
    const killed = await workspace.rollout(train('killed'), {
      onOutput(output, child) {
        if (second || !output.includes('step 3/5')) return;
        child.kill('SIGSTOP');
        const message = new RegExp(`killed: the folder is in use .*process ${child.pid} `);
        second = workspace.refuses(resume('killed'), message).finally(() => child.kill('SIGKILL'));
      },
    });
    await second;
    expect(killed.code).toBeNull();
    expect((await workspace.succeeds(resume('killed'))).stderr).toMatch(/Resuming from killed.checkpoint-[2-4]/);
    await expectSameRun('killed', 'run');
    expect(entries('killed')).toEqual(entries('run'));
  });

  it('names the checkpoint before one that is cut short, and keeps the final weights of a damaged run', async () => {
    cpSync(workspace.path('run'), workspace.path('cut'), { recursive: true });
    const longer = resume('cut', '--set', 'max_steps=6');
    workspace.write('cut/metrics.jsonl', workspace.text('cut/metrics.jsonl').replace('"step":2,', '"step":2,,'));
    await workspace.refuses(longer, /metrics\.jsonl, line 3/);
    truncateSync(workspace.path('cut/checkpoint-5/optimizer.safetensors'), 100);
    await workspace.refuses(longer, /optimizer\.safetensors: .*\nMove .*checkpoint-5 .*before it, checkpoint-4\./);
    expect(entries('cut')).toEqual(entries('run'));
  });

  it('after a full disk, goes on from the last whole checkpoint', async () => {
    const preload = pathToFileURL(workspace.write('full-disk.mjs', FULL_DISK));
    const env = { NODE_OPTIONS: `--import=${preload.href}`, TMPDIR: workspace.root };
    const cause = /Step 5 could not be saved\. The disk is full.*checkpoint-4 is whole/;
    await workspace.refuses(train('no-room'), cause, { env });
    expect(workspace.jsonl('no-room/rollouts.jsonl')).toHaveLength(32);
    await workspace.succeeds(resume('no-room'));
    await expectSameRun('no-room', 'run');
  });

  it('after a crash, equals a fully tuned run with a warm-up, KL and reused batches', async () => {
    const settings = {
      use_peft: false,
      beta: 0.1,
      sft_steps: 1,
      num_iterations: 2,
      save_steps: 3,
      learning_rate: 1e-3,
    };
    await workspace.succeeds(train('full', ...overrides(settings)));
    expect(entries('full/final')).toEqual(
      expect.arrayContaining(['config.json', 'model.safetensors', 'tokenizer.json']),
    );
    killedCopy('full', 'crashed');
    const { stderr } = await workspace.succeeds(train('crashed', '--resume', ...overrides(settings)));
    expect(stderr).not.toContain('step 3/5');
    await expectSameRun('crashed', 'full');
    await workspace.refuses(['export', '--run', 'full', '--format', 'adapter', '--output', 'none'], /no adapter/);
  });

  it('leaves a finished run alone, unless it is made longer', async () => {
    cpSync(workspace.path('run'), workspace.path('longer'), { recursive: true });
    expect((await workspace.succeeds(resume('longer'))).stderr).toContain('has finished');
    await workspace.succeeds(resume('longer', '--set', 'max_steps=6'));
    expect(workspace.jsonl('longer/metrics.jsonl').map((line) => line.step)).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });

  it('refuses another config, other rows or a newer format, and changes nothing', async () => {
    killedCopy('run', 'changed');
    const before = workspace.text('changed/metrics.jsonl');
    await workspace.refuses(resume('changed', '--set', 'lora_r=8'), /lora_r was 4, not 8/);
    workspace.writeJsonl('rows.jsonl', ROWS.slice(1));
    await workspace.refuses(resume('changed'), /rows\.jsonl: the training or held-out rows have changed/);
    workspace.writeJsonl('rows.jsonl', ROWS);
    workspace.write('changed/checkpoint-4/checkpoint.json', '{"format_version": 999}');
    await workspace.refuses(resume('changed'), /checkpoint\.json: written by a newer/);
    expect(workspace.text('changed/metrics.jsonl')).toBe(before);
  });
});

describe('bad input', () => {
  it('refuses a model that cannot fit before it asks for the weights', async () => {
    const large = { ...JSON.parse(workspace.text('base/config.json')), hidden_size: 4096, intermediate_size: 200_000 };
    workspace.write('large/config.json', JSON.stringify(large));
    await workspace.refuses(train('none', '--set', 'model_name_or_path=large'), /needs at least .* budget is 2 GiB/);
  });

  it('refuses a folder that holds a run', async () => {
    await workspace.refuses(train('run'), /run: the folder already holds a run.*--resume/);
  });

  it("never writes over the user's own files, even with --resume or an empty --output", async () => {
    workspace.write('mine/config.yaml', CONFIG);
    await workspace.refuses(train('mine', '--resume'), /mine: a run would write over config\.yaml/);
    await workspace.refuses(train(''), /--output.*must name a folder/, { cwd: 'mine' });
    expect([entries('mine'), workspace.text('mine/config.yaml')]).toEqual([['config.yaml'], CONFIG]);
  });

  it("does not take the user's own run.json for a run that was killed", async () => {
    workspace.write('theirs/run.json', '{"format_version": 1}');
    await workspace.refuses(train('theirs'), /theirs: a run would write over run\.json/);
  });

  it.each<[Record<string, unknown>, RegExp]>([
    [{ lerning_rate: 1 }, /unknown key "lerning_rate".*learning_rate/],
    [{ dataset_name: 'train.yaml' }, /train\.yaml: cannot tell which column/],
    [{ model_name_or_path: 'elsewhere' }, /elsewhere: there is no config\.json/],
    [{ dataset_name: 'a\0b' }, /NUL/],
    [{ max_prompt_length: 1 }, /max_prompt_length/],
  ])('creates nothing for %j', async (values, message) => {
    await workspace.refuses(train('bad/run', ...overrides(values)), message);
    expect(existsSync(workspace.path('bad'))).toBe(false);
  });
});

describe('export', () => {
  const exportRun = (output: string, ...more: string[]): string[] => [
    'export',
    '--run',
    '../run',
    '--output',
    output,
    ...more,
  ];
  const cwd = 'elsewhere';

  it("copies a checkpoint's adapter, and never writes over a model", async () => {
    await workspace.succeeds(exportRun('../adapter', '--format', 'adapter', '--checkpoint', '2'), { cwd });
    expect(await weightsIn('adapter')).toEqual(await weightsIn('run/checkpoint-2'));
    expect(await weightsIn('adapter')).not.toEqual(await weightsIn('run/final'));

    const base = readFileSync(workspace.path('base/model.safetensors'));
    await workspace.refuses(exportRun('../base', '--format', 'merged'), /already has config\.json/, { cwd });
    expect(readFileSync(workspace.path('base/model.safetensors')).equals(base)).toBe(true);
  });

  it('merges the final adapter into the projections of a base that was named by a relative path', async () => {
    await workspace.succeeds(exportRun('../merged', '--format', 'merged'), { cwd });
    const [base, merged] = [await weightsIn('base'), await weightsIn('merged')];
    const moved = [...base].filter(([name, { data }]) => data.some((value, i) => value !== merged.get(name)!.data[i]));
    expect(moved.map(([name]) => name)).toEqual([...base.keys()].filter((name) => name.endsWith('_proj.weight')));
    expect(entries('merged')).toContain('tokenizer.json');
  });

  it("leaves the training rows' hashes with the run", () => {
    const dataOf = (folder: string): unknown => JSON.parse(workspace.text(`${folder}/rollout_studio.json`)).data;
    expect(dataOf('run/final')).toEqual({ data_rules: 4, case_hashes: expect.stringMatching(/^.{8}/) });
    expect(['adapter', 'merged'].map(dataOf)).toEqual([{ data_rules: 4 }, { data_rules: 4 }]);
  });

  it('lists the checkpoints that there are', async () => {
    await workspace.refuses(exportRun('x', '--format', 'adapter', '--checkpoint', '3'), /can be 2, 4, 5/, { cwd });
  });
});
