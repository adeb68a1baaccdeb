import { readdirSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { textFile } from '../base/bytes.ts';
import type { TrainConfig } from '../methods/registry.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { Recorder } from '../runs/recorder.ts';
import type { Metrics } from '../tasks/task.ts';
import { openRunFolder } from './disk-store.ts';
import { RunFolder } from './run-folder.ts';
import { Workspace } from './testing.ts';

const workspace = new Workspace();

/** A run of ten steps with no model, whose clock moves by ten seconds a step. */
async function recording(name: string, values: Partial<TrainConfig> = {}) {
  const { config } = resolveConfig([{ source: name, values }]);
  const folder = new RunFolder(workspace.path(name));
  const files = () => Promise.resolve([textFile('weights', `of step ${run.step}`)]);
  const run = { step: 0, totalSteps: 10, stepsPerEpoch: 10, isWarmingUp: false };
  const saveable = { training: run, shown: () => [], checkpointFiles: files, finalFiles: files };
  const facts = { working_directory: '.', data_sha256: '', notices: [] };
  const store = await openRunFolder(folder.path, false);
  await store.claim(config, facts);
  onTestFinished(() => store.release());
  const recorder = new Recorder(store, config, facts, () => 10 * run.step);
  await recorder.begin(saveable, undefined);
  async function trainTo(step: number, scoresAt = (at: number): Metrics => ({ eval_reward: 1 - at })): Promise<void> {
    while (run.step < step) {
      const metrics = scoresAt(run.step + 1);
      const event = { type: 'step', step: ++run.step, metrics, groups: [], seconds: 10, tokensPerSecond: 1 } as const;
      await recorder.log(event, saveable);
      await recorder.saveIfDue(event, saveable);
    }
    if (step === run.totalSteps) await recorder.finish(saveable);
  }
  return { folder, trainTo, begin: (step: number) => recorder.begin(saveable, { step }) };
}

it.each([
  ['steps', [1, 5], [1, 10]],
  ['no', [4], []],
] as const)('under save_strategy: %s, saves by the clock, and keeps that only while it is needed', async (...each) => {
  const [strategy, halfway, atTheEnd] = each;
  const { folder, trainTo } = await recording(strategy, { save_strategy: strategy });
  await trainTo(5);
  expect(await folder.checkpoints()).toEqual(halfway);
  await trainTo(10);
  expect(await folder.checkpoints()).toEqual(atTheEnd);
  expect(workspace.text(`${strategy}/final/weights`)).toBe('of step 10');
});

it.each([
  ['accuracy', { use_peft: true, save_total_limit: 1 }, [3, 10]],
  ['success', { use_peft: true }, [3, 10]],
  ['accuracy', { use_peft: false }, [10]],
  ['accuracy', { use_peft: true, metric_for_best_model: 'reward' }, [10]],
  ['accuracy', { use_peft: true, save_strategy: 'no' }, []],
] as const)('while the reward climbs and %s falls, %j keeps %j, across a resume', async (metric, values, kept) => {
  const { folder, trainTo, begin } = await recording(`gamed-${metric}-${Object.values(values).join()}`, values);
  const scoresAt = (step: number): Metrics => ({ eval_reward: step, [`eval_${metric}`]: 1 - Math.abs(step - 3) / 10 });
  await trainTo(6, scoresAt);
  await begin(6);
  await trainTo(10, scoresAt);
  expect(await folder.checkpoints()).toEqual(kept);
});

it.each([
  ['the Unicode line separators', (step: number) => `{"step":${step},"text":"a\u2028b\u2029c\u0085"}\n`],
  ['lines longer than one read', (step: number) => `{"step":${step},"text":"${'é'.repeat(32_755 + step)}"}\n`],
  ["an editor's byte-order mark, spaces and CRLF", (step: number) => `${step ? '' : '\uFEFF'}{"step": ${step}}\r\n`],
  ['bare carriage returns', (step: number) => `{"step":${step}}\r`],
  ['a CRLF across two reads', (step: number) => `{"step":${step}}`.padEnd(step === 10 ? 65_415 : 0) + '\r\n'],
])('cuts a log with %s at its checkpoint, and keeps the rest whole', async (name, line) => {
  const { begin } = await recording(name);
  const lines = Array.from({ length: 12 }, (_, step) => line(step));
  workspace.write(`${name}/samples.jsonl`, lines.join(''));
  workspace.write(`${name}/rollouts.jsonl`, `${lines.slice(0, 3).join('')}${line(3).slice(0, 10)}\0\0`);
  await begin(10);
  expect(workspace.text(`${name}/samples.jsonl`)).toBe(lines.slice(0, 11).join(''));
  expect(workspace.text(`${name}/rollouts.jsonl`)).toBe(lines.slice(0, 3).join(''));
});

it('refuses to cut a log whose keys have been sorted', async () => {
  const { begin } = await recording('sorted');
  workspace.write('sorted/metrics.jsonl', '{"reward":1,"step":1}\n');
  await expect(begin(10)).rejects.toThrow('metrics.jsonl: each line must start with its "step".');
  expect(workspace.jsonl('sorted/metrics.jsonl')).toHaveLength(1);
});

it('writes nothing once another machine has taken the folder over', async () => {
  const { trainTo } = await recording('taken');
  await trainTo(1);
  workspace.write('taken/.rollout-owner', JSON.stringify({ host: 'node-7', pid: 12, birth: 0, folder: 'taken' }));
  await expect(trainTo(2)).rejects.toThrow('in use by another rollout (process 12 on node-7)');
  expect(workspace.jsonl('taken/metrics.jsonl')).toHaveLength(1);
});

it('changes nothing if an older checkpoint cannot be read', async () => {
  const { folder, trainTo, begin } = await recording('emptied');
  await trainTo(10);
  workspace.write('emptied/checkpoint-1/retention.json', '');
  const before = readdirSync(folder.path, { recursive: true });
  await expect(begin(10)).rejects.toThrow(/checkpoint-1.retention\.json/);
  expect(readdirSync(folder.path, { recursive: true })).toEqual(before);
});
