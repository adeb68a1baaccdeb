import { beforeAll, describe, expect, it } from 'vitest';
import { EMPTY_LOG, withSteps } from '../../base/metric-log.ts';
import { datasetOf, type Dataset, type Row } from '../../data/dataset.ts';
import { PRESETS, type TrainConfig } from '../../methods/registry.ts';
import { sandboxedScorer } from '../../rewards/custom.ts';
import { generatedSplits } from '../../tasks/starters/generated.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import { recordHash, type ShownGroup } from '../folder/shown.ts';
import { configOf, RunWorkspace, SMALL_RUN } from '../testing.ts';
import { RewardDebugger, type EditedReward, type Review } from './debugger.ts';
import { rowsOf } from './inputs.ts';
import { pairOf, type StoredGroup } from './rank.ts';

const workspace = new RunWorkspace();
const ALL = { filter: 'all', page: 0 } as const;

function debuggerOf(groups: StoredGroup[], config: TrainConfig, rows: Dataset): RewardDebugger {
  return new RewardDebugger(groups, config, {
    openScorer: async (name, code) => ({
      scorer: await sandboxedScorer(name, code, workspace.host.startReward),
      close() {},
    }),
    trainingRows: () => Promise.resolve(rows),
    onProgress() {},
  });
}

// It reads every field that a stored rollout has to give back.
const EFFORT = `const reward = ({ completion, tokens, truncated, valid, candidates, messages, group, row }) =>
    completion.length / 2 + (tokens + truncated + valid + JSON.stringify([candidates, messages, row, group.toSorted()]).length) / 1000;`;

function groupsOf(run: string): StoredGroup[] {
  return workspace
    .jsonl<{ step: number; cases: ShownGroup[] }>(`${run}/samples.jsonl`)
    .flatMap(({ step, cases }) => cases.map((each, group) => ({ ...each, step, group })));
}

it('gives a reward the whole of an episode again, and shows every turn', async () => {
  const paid = { reward_funcs: ['effort'], reward_weights: [1], custom_rewards: { effort: EFFORT } };
  const config = configOf(PRESETS['starter-tools'].values, SMALL_RUN, paid, { max_steps: 2, device: 'cpu' });
  await workspace.train('tools', { config });
  const opened = debuggerOf(groupsOf('tools'), config, generatedSplits('starter:arithmetic', 0).train);
  const stored = await opened.review([{ name: 'effort', weight: 1 }], [], ALL);
  expect(await opened.review([{ name: 'effort', weight: 1, code: EFFORT }], [], ALL)).toEqual(stored);
  expect(stored.shown.groups.flatMap(({ rollouts }) => rollouts.map(({ text }) => text)).join()).toMatch(/^tool/im);
});

describe('a run that pays for length', () => {
  const config = configOf({
    ...{ method: 'grpo', model_name_or_path: 'starter:animals', dataset_name: 'starter:animals', device: 'cpu' },
    ...{ use_peft: true, lora_r: 8, learning_rate: 4e-3, lr_scheduler_type: 'constant', max_steps: 30 },
    ...{ per_device_train_batch_size: 32, max_completion_length: 12, temperature: 1.5 },
    ...{ eval_strategy: 'steps', eval_steps: 10, eval_sample_size: 100 },
    ...{ reward_funcs: ['accuracy', 'effort'], reward_weights: [1, 1], custom_rewards: { effort: EFFORT } },
  });
  let review: (effort: Omit<EditedReward, 'name'>) => Promise<Review>;
  beforeAll(async () => {
    await workspace.train('hacked', { config });
    const opened = debuggerOf(groupsOf('hacked'), config, generatedSplits('starter:animals', 0).train);
    review = (effort) =>
      opened.review(
        [
          { name: 'accuracy', weight: 1 },
          { name: 'effort', ...effort },
        ],
        [],
        ALL,
      );
  });

  it('is diagnosed', () => {
    const steps = workspace.jsonl('hacked/metrics.jsonl').map(({ step, ...metrics }) => ({ step, metrics }));
    const findings = diagnose({ config, metrics: withSteps(EMPTY_LOG, steps), totalSteps: 30, heldOutRows: 100 });
    expect(findings.slice(0, 2).map(({ title }) => title)).toEqual([
      'The reward climbs while held-out accuracy falls',
      'Length alone explains the reward',
    ]);
    expect(findings.filter(({ changes }) => changes.max_completion_length)).toEqual([]);
  });

  it('is ranked as it was trained, from stored values and from its code alike', async () => {
    const stored = await review({ weight: 1 });
    expect(stored).toMatchObject({ rollouts: 960, reversed: 0, zeroed: 0, isAsTrained: true });
    expect(await review({ weight: 1, code: EFFORT })).toEqual(stored);
  });

  it('shows the hack, and that taking it out mends the order', async () => {
    const { before, after, rewards, reversed } = await review({ weight: 0 });
    expect(Math.min(before.lengthCorrelation, rewards[1].lengthCorrelation)).toBeGreaterThan(0.5);
    expect(after.lengthCorrelation).toBeLessThan(0);
    expect([before.wrongGroups > 0, after.wrongGroups, reversed > 0]).toEqual([true, 0, true]);
  });
});

describe('rows with one prompt', () => {
  const rows: Row[] = [1, 3].map((words) => ({ problem: 'Talk.', answers: [], columns: { words } }));
  const groups = rows.map((row, group): StoredGroup => ({
    ...{ step: 1, group, problem: 'Talk.', answers: [], recordHash: recordHash(row) },
    rollouts: ['a b c', 'a b', 'a'].map((text, i) => ({
      text,
      truncated: false,
      rewards: { accuracy: 0.3 - i / 10 },
      reward: 0.3 - i / 10,
      advantage: 0.1 - i / 10,
    })),
  }));
  const opened = debuggerOf(groups, configOf({ method: 'grpo' }), datasetOf('talk.csv', rows));
  const fit = [
    {
      name: 'fit',
      weight: 1,
      code: 'const reward = ({ completion, row }) => completion.split(" ").length === row.words;',
    },
  ];

  it('each get their own columns, and each change of sign is marked', async () => {
    const { shown } = await opened.review(fit, [], ALL);
    expect(shown.groups.map(({ rollouts }) => rollouts.map(({ text, change }) => [text, change]))).toEqual([
      [
        ['a', 'reversed'],
        ['a b c', 'reversed'],
        ['a b', 'zero'],
      ],
      [
        ['a b c', undefined],
        ['a b', 'zero'],
        ['a', undefined],
      ],
    ]);
  });

  it('are never guessed at', async () => {
    const unhashed = groups.map((group) => ({ ...group, recordHash: undefined }));
    await expect(rowsOf(unhashed, datasetOf('talk.csv', rows))).rejects.toThrow('several rows that differ');
    await expect(rowsOf(groups, datasetOf('talk.csv', [rows[0]]))).rejects.toThrow('no row with prompt 2 of step 1');
    expect(await rowsOf(unhashed, datasetOf('talk.csv', [rows[0], rows[0]]))).toEqual([rows[0], rows[0]]);
  });

  it('pass a check only if the better reply is paid more', async () => {
    const [group] = (await opened.review(fit, [], ALL)).shown.groups;
    const [short, long, middle] = group.rollouts;
    const pairs = [pairOf(group, short, long), pairOf(group, middle, short), pairOf(group, long, middle)];
    const { checks } = await opened.review(fit, [...pairs, { ...pairs[0], hash: 1 }], ALL);
    expect(checks.map(({ passes }) => passes)).toEqual([true, false, false]);
  });

  it('give a fault in the code with its completion, and go on after it', async () => {
    const broken = [{ ...fit[0], code: 'const reward = () => nothing;' }];
    await expect(opened.review(broken, [], ALL)).rejects.toThrow(/Reward fit, line 1: ReferenceError[^]*"a b c"/);
    expect((await opened.review(fit, [], ALL)).reversed).toBe(2);
  });
});
