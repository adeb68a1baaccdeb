import { existsSync, readdirSync, statSync } from 'node:fs';
import Papa from 'papaparse';
import { expect, it } from 'vitest';
import { indices } from '../../base/lists.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();
const SMALL = { num_generations: 4, per_device_train_batch_size: 8, eval_sample_size: 8, max_steps: 20, device: 'cpu' };
const sweep = (output: string, ...more: string[]): string[] => [
  ...['sweep', '--preset', 'starter-grpo', ...overrides(SMALL), '--output', output],
  ...more,
];

it('goes on after a signal and a kill, and reports the figures of its logs', async () => {
  const command = sweep('grid', '--grid', 'temperature=1.5,0.5', '--seeds', '2');
  const endedBy = async (signal: NodeJS.Signals, cue: RegExp): Promise<number | null> =>
    (
      await workspace.rollout(command, {
        onOutput: (text, child) => cue.test(text) && !child.killed && child.kill(signal),
      })
    ).code;
  expect(await endedBy('SIGTERM', /step +1\/20/)).toBe(143);
  expect(readdirSync(workspace.path('grid'))).toEqual(['temperature=1.5,seed=42']);
  await endedBy('SIGKILL', /Run 2 of 4[^]*step +1\/20/);
  const finishedAt = (): number => statSync(workspace.path('grid/temperature=1.5,seed=42/metrics.jsonl')).mtimeMs;
  const before = finishedAt();
  await workspace.succeeds(command);
  expect(finishedAt()).toBe(before);

  await workspace.succeeds(['report', 'grid/temperature=1.5,seed=43', 'grid', '--output', 'out/report.html']);
  const { data } = Papa.parse<Record<string, unknown>>(workspace.text('out/report.csv'), {
    header: true,
    dynamicTyping: true,
  });
  const expected = [1.5, 0.5].map((temperature) => {
    const [a, b] = [42, 43].map((seed) => {
      const lines = workspace.jsonl(`grid/temperature=${temperature},seed=${seed}/metrics.jsonl`);
      expect(lines.map(({ step }) => step)).toEqual(indices(21));
      return lines[20].eval_answer_confidence;
    });
    const [mean, high] = [0, 12.7062047 * Math.abs(a - b)].map((more): unknown =>
      expect.closeTo((a + b + more) / 2, 6),
    );
    return { setting: `temperature=${temperature}`, n: 2, mean, high };
  });
  expect(data.filter(({ metric }) => metric === 'eval_answer_confidence')).toMatchObject(expected);
  expect(workspace.text('out/report.html')).toContain('Sort from smallest to largest');

  const changed = await workspace.rollout([...command, '--set', 'beta=0.5']);
  expect([changed.code, changed.stderr]).toEqual([1, expect.stringMatching(/began with another config: beta was 0/)]);
});

it('goes on past a run that fails', async () => {
  const { code, stderr } = await workspace.rollout(sweep('some', '--grid', 'dataset_name=missing.csv,starter:animals'));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/1 of 2 runs did not finish[^]*missing\.csv/)]);
  expect(readdirSync(workspace.path('some')).map((name) => existsSync(workspace.path(`some/${name}/final`)))).toEqual([
    true,
  ]);
});

it('refuses bad input before it writes anything', async () => {
  await workspace.refuses(sweep('none', '--grid', 'temperature=1,-1'), /temperature must be a number above 0/);
  await workspace.refuses(['report', '.', '--output', 'none/report.csv'], /must end in \.html/);
  expect(existsSync(workspace.path('none'))).toBe(false);
});
