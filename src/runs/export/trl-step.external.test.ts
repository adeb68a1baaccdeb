/** Exported folders take real steps in TRL. What TRL drew and paid is then scored again here. */
import { readFileSync } from 'node:fs';
import { parquetReadObjects } from 'hyparquet';
import { beforeAll, expect, it } from 'vitest';
import { exportModel } from '../../cli/export-folder.ts';
import { resolveModel } from '../../cli/models.ts';
import { scan, type Row } from '../../data/dataset.ts';
import { dataNeeds } from '../../methods/registry.ts';
import { completionText, stoppingAt } from '../../model/engine/draft.ts';
import { runPython } from '../../model/testing/python.ts';
import { groupAdvantages } from '../../rl/advantages.ts';
import { openNamedModel } from '../open-model.ts';
import { openSplits } from '../splits.ts';
import { assembled, configOf, RunWorkspace, scored } from '../testing.ts';
import { writeTalker } from './testing/talker.ts';

const workspace = new RunWorkspace();
const GROUP = 4;

const OWN = `function reward({ completion, row, group, messages, tokens, truncated }) {
  if (completion.includes('!')) return null;
  const shorter = group.filter((other) => other.length < completion.length).length;
  return -Math.abs(completion.length - row.limits.letters) / 8 + shorter + messages.at(-1).content.length / 64 + tokens + truncated;
}`;

const SHARED = {
  custom_rewards: { own: OWN },
  num_generations: GROUP,
  max_completion_length: 6,
  max_steps: 0,
  learning_rate: 0.001,
  eval_sample_size: 1,
};

const CHATS = {
  model: 'qwen3',
  row: (i: number) => ({
    prompt: [
      { role: 'user', content: 'One' },
      { role: 'assistant', content: 'Two' },
      { role: 'user', content: `Go on from ${i}` },
      ...(i % 2 ? [{ role: 'assistant', content: 'Well, ' }] : []),
    ],
  }),
  keys: {
    use_peft: true,
    system_prompt: 'Count.',
    chat_template:
      '{% for m in messages %}{{ mark }}{{ m.content | trim }}<|im_end|>{% endfor %}{{ "<|im_start|>" if add_generation_prompt else "" }}',
    chat_template_kwargs: { mark: '> ' },
    stop: ['{7}'],
    mask_truncated_completions: true,
    reward_funcs: ['own', 'think_format_reward', 'length'],
    reward_weights: [1, 2, 0.5],
  },
};

const RUNS = {
  chats: CHATS,
  raw: {
    model: 'llama',
    row: (i: number) => ({ prompt: `${i}+${7 - i}= `, answer: '7' }),
    keys: { apply_chat_template: false, beta: 0.1, reward_funcs: ['accuracy', 'own'] },
  },
  another: CHATS,
};

interface Line {
  readonly record: { id: number };
  readonly prompt_ids: number[];
  readonly completion_ids: number[];
  readonly rewards: Record<string, number | null>;
  readonly advantage: number;
  readonly is_masked: boolean;
}

const configs = new Map<string, ReturnType<typeof configOf>>();
let drawn: Line[][];

beforeAll(async () => {
  const launches = [];
  for (const [name, { model, row, keys }] of Object.entries(RUNS)) {
    const others = (id: number): object => ({
      id,
      limits: { letters: 5 * id },
      share: id / 4,
      note: id % 2 ? 'é' : null,
    });
    const rows = Array.from({ length: 6 }, (_, id) => ({ ...row(id), ...others(id), completion: 'Three' }));
    const paths = {
      model_name_or_path: writeTalker(workspace, `${name}/model`, model),
      dataset_name: workspace.writeJsonl(`${name}/rows.jsonl`, rows),
    };
    const config = { ...SHARED, ...paths, ...keys };
    configs.set(name, configOf(config));
    const trained = await workspace.train(`${name}/run`, { config });
    const output = workspace.path(`${name}/cluster`);
    await exportModel(workspace.host, { model: trained.model, format: 'trl', output });
    const afresh = name === 'another' ? ['--model', paths.model_name_or_path, '--set', 'sft_steps=1'] : [];
    launches.push([output, ['--set', 'max_steps=2', ...afresh]]);
  }
  process.env.HF_HOME = workspace.path('hf');
  drawn = JSON.parse(await runPython('check_export.py', [], JSON.stringify(launches))) as Line[][];
});

it.each(Object.keys(RUNS).map((name, i) => [name, i] as const))(
  "%s: TRL's steps have the studio's prompts, rewards and advantages",
  async (name, index) => {
    const [config, lines] = [configs.get(name)!, drawn[index]];
    // The weights that came back must write the same prompts.
    const { tokenizer } = (await openNamedModel(workspace.path(`${name}/cluster/output/final`), resolveModel)).base;
    const data = await openSplits(workspace.host, { ...config, ...dataNeeds(config) });
    const parts = await assembled(config, { data, tokenizer });
    const rows = new Map<unknown, Row>();
    for await (const row of scan(data.train)) rows.set(row.columns?.id, row);
    const hasEnded = (ids: readonly number[]): boolean =>
      tokenizer.stopIds.includes(ids.at(-1)!) || !!stoppingAt(tokenizer, config.stop)?.(ids);

    expect(lines).toHaveLength(16);
    const groups = [0, 4, 8, 12].map((first) => {
      const row = rows.get(lines[first].record.id)!;
      const rollouts = lines.slice(first, first + GROUP).map(({ completion_ids: completionIds }) => {
        const completion = { completionIds, logprobs: [], meanEntropy: 0, truncated: !hasEnded(completionIds) };
        return { ...completion, lossMask: [], text: completionText(tokenizer, completion) };
      });
      return { row, promptIds: tokenizer.encodeChat(parts.task.messages(row)), rollouts };
    });
    const scores = await scored(parts, groups, { step: 0, totalSteps: 2 });
    const advantages = groupAdvantages(scores, config.scale_rewards).flat();
    const close = (value: number): unknown => (Number.isNaN(value) ? null : expect.closeTo(value, 5));
    lines.forEach((line, i) => {
      const { row, promptIds, rollouts } = groups[Math.floor(i / GROUP)];
      const [{ completionIds, truncated }, { rewards }] = [rollouts[i % GROUP], scores.scores.flat()[i]];
      expect(line).toEqual({
        record: row.columns,
        prompt_ids: promptIds,
        completion_ids: completionIds.filter((_, end) => end === 0 || !hasEnded(completionIds.slice(0, end))),
        rewards: Object.fromEntries(Object.entries(rewards).map(([key, value]) => [key, close(value)])),
        advantage: close(advantages[i]),
        is_masked: truncated && config.mask_truncated_completions,
      });
    });
    if (config.stop) expect(new Set(lines.map(({ is_masked }) => is_masked)).size).toBe(2);

    const steps = workspace.jsonl(`${name}/cluster/output/metrics.jsonl`).filter((line) => 'grad_norm' in line);
    expect(steps.map(({ step, grad_norm }) => [step, grad_norm > 0])).toEqual([1, 2].map((step) => [step, true]));
    expect(steps[0]).toHaveProperty(['rewards/own/mean']);
  },
);

it("keeps the user's other columns as columns", async () => {
  const file = new Uint8Array(readFileSync(workspace.path('chats/cluster/data/train.parquet'))).buffer;
  const rows = await parquetReadObjects({ file });
  expect(rows).toHaveLength(5);
  for (const { id, ...rest } of rows)
    expect(rest).toMatchObject({ limits: { letters: 5 * id }, share: id / 4, note: id % 2 ? 'é' : null, answers: [] });
});
