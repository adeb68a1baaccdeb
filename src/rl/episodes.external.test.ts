/** Rollouts of several turns, held to transformers' chat templates and to PyTorch's gradients. */
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { toolCall, type ChatMessage, type ToolSchema } from '../base/chat.ts';
import { folderFiles } from '../cli/folder.ts';
import { rewardStarter } from '../cli/rewards.ts';
import { openSafetensors, readAll } from '../model/safetensors.ts';
import { fixtureFolder, jsonIn, sourceOf, withKeys, type Folder } from '../model/testing/folders.ts';
import { runPython } from '../model/testing/python.ts';
import { openTokenizer } from '../model/tokenizer.ts';
import { idsOfTurns } from '../model/turn-ids.ts';
import type { HostTensors, Tokenizer } from '../model/types.ts';
import { RunWorkspace } from '../runs/testing.ts';
import { withTurns } from '../runs/turns.ts';
import { plainTask } from '../tasks/plain.ts';
import type { Rollout } from '../tasks/task.ts';
import { turnsOf } from '../tasks/turns/episode.ts';
import { openEpisode, playEpisodes } from './episodes.ts';

const workspace = new RunWorkspace();

async function python<Answer>(question: object): Promise<Answer> {
  return JSON.parse(await runPython('check_turns.py', [], JSON.stringify(question))) as Answer;
}

function saved(name: string, folder: Folder): string {
  for (const [file, contents] of Object.entries(folder)) workspace.write(`${name}/${file}`, contents!);
  return workspace.path(name);
}

async function tensorsIn(name: string): Promise<HostTensors> {
  return readAll(await openSafetensors(sourceOf(name, readFileSync(workspace.path(name)))));
}

test('three turns of a random model have the log-probabilities and the gradients of PyTorch', async ({ annotate }) => {
  // One id in five ends a turn, which a random model would otherwise never do.
  const stops = { eos_token_id: Array.from({ length: 56 }, (_, i) => 5 * i) };
  const model = saved('random', withKeys(fixtureFolder('qwen2/model'), 'generation_config.json', stops));
  const environment = `export const reset = () => ({ state: 0, messages: 'the patient has a cough' });
    export const step = (turn, reply) => ({ state: turn + 1, messages: 'and then ' + turn, reward: reply.length % 3, done: turn === 2 });`;
  const [temperature, beta1] = [0.7, 0.9];
  const sizes = {
    num_generations: 4,
    per_device_train_batch_size: 8,
    max_steps: 1,
    eval_sample_size: 0,
    max_completion_length: 190,
  };
  await workspace.train('run', {
    config: {
      ...sizes,
      model_name_or_path: model,
      environment,
      temperature,
      adam_beta1: beta1,
      max_grad_norm: 0,
      log_completions: true,
      save_steps: 1,
    },
  });
  const rollouts = workspace.rollouts('run');
  expect(rollouts.map(({ episode }) => episode?.exchanges.length)).toEqual(Array(8).fill(3));

  const theirs = await python<number[][]>({
    model,
    rollouts,
    temperature,
    gradients: workspace.path('gradients.safetensors'),
  });
  const errors = rollouts.flatMap(({ logprobs, loss_mask }, i) =>
    logprobs.map((value, token) => loss_mask[token] * Math.abs(value - theirs[i][token])),
  );
  expect(Math.max(...errors)).toBeLessThan(1e-4);

  // After one step, Adam's first moment is the gradient times 1 - beta1.
  const [moments, gradients] = await Promise.all(
    ['run/checkpoint-1/optimizer.safetensors', 'gradients.safetensors'].map(tensorsIn),
  );
  const relative = [...gradients].map(([name, { data }]) => {
    const ours = moments.get(`firstMoments.${name}`)!.data;
    return Math.hypot(...data.map((value, i) => value - ours[i] / (1 - beta1))) / Math.hypot(...data);
  });
  await annotate(
    `log-probabilities ${Math.max(...errors)}, gradients ${Math.max(...relative)} in ${relative.length} tensors`,
  );
  expect(relative.length).toBeGreaterThan(20);
  expect(Math.max(...relative)).toBeLessThan(1e-3);
});

const QWEN = ['<tool_call>', '</tool_call>'];
const LLAMA = ['<|eot_id|>', '<|start_header_id|>', '<|end_header_id|>'];
const LFM = ['<|im_end|>', '<|tool_call_start|>', '<|tool_call_end|>'];

/** The special tokens of each, from the one that ends a turn. */
const APPENDING = {
  qwen2_5: ['<|im_end|>', ...QWEN],
  qwen3_instruct_2507: ['<|im_end|>', ...QWEN],
  qwen3_coder: ['<|im_end|>', ...QWEN],
  llama3_1: LLAMA,
  llama3_2: LLAMA,
  lfm2_v2: LFM,
  lfm2_2_5: LFM,
  gemma4: ['<turn|>', '<|turn>', '<|tool_call>', '<tool_call|>', '<|"|>', '<|tool_response>', '<tool_response|>'],
};
/** Qwen3's drops earlier reasoning, LFM2's first writes no calls, and the last two know no tools. */
const OTHERS = {
  qwen3: APPENDING.qwen2_5,
  lfm2: LFM,
  gemma3: ['<end_of_turn>', '<start_of_turn>'],
  smollm2: ['<|im_end|>'],
};

const TOOLS = `export const tools = { find: {
  description: 'Finds a café.',
  parameters: { type: 'object', properties: { name: { type: 'string', description: 'Its name.' }, near: { type: 'integer', description: 'Metres.' } }, required: ['name'] },
  run: ({ name, near }) => name + ' is ' + (near + 1) + ' m away',
} };`;
const ENVIRONMENT = `export const reset = () => ({ state: 0, messages: [{ role: 'system', content: 'Be brief.' }, { role: 'user', content: 'Where is it?' }] });
export const step = (turn) => ({ state: turn + 1, messages: 'Are you sure?', done: turn === 1 });`;
const TURNS: ChatMessage[] = [
  { role: 'assistant', content: '', tool_calls: [toolCall('find', { name: 'Le "12", (a=b)', near: 12 })] },
  { role: 'tool', name: 'find', content: 'Le "12", (a=b) is 13 m away' },
  { role: 'assistant', content: 'Close by.' },
  { role: 'user', content: 'Are you sure?' },
  { role: 'assistant', content: 'Yes.' },
];

function withTemplate(template: string, specials: readonly string[]): Folder {
  const folder = fixtureFolder('llama/model');
  const known = jsonIn(folder, 'tokenizer.json').added_tokens as { id: number }[];
  const added = specials.map((content, i) => ({
    ...known[0],
    content,
    id: Math.max(...known.map(({ id }) => id)) + 1 + i,
  }));
  const configured = withKeys(folder, 'tokenizer_config.json', { eos_token: specials[0], chat_template: template });
  return withKeys(configured, 'tokenizer.json', { added_tokens: [...known, ...added] });
}

/** A model that writes `TURNS`, as its template would. */
async function played(
  tokenizer: Tokenizer,
): Promise<{ opening: readonly ChatMessage[]; ids: number[]; rollout: Rollout }> {
  const keys = { tools: TOOLS, environment: ENVIRONMENT, max_turns: 4 };
  const startReward = rewardStarter({ allowRewards: true });
  const turns = (
    await withTurns(plainTask({ system_prompt: null }), keys, { startReward, toolFormat: tokenizer.toolFormat })
  ).turns!;
  const start = await openEpisode(turns, tokenizer, { problem: '', answers: [] }, 0);
  const write = (_: unknown, turn: number) => {
    const { completionIds } = idsOfTurns(tokenizer, [TURNS[2 * turn]]);
    return Promise.resolve([
      { completionIds, logprobs: completionIds.map(() => -1), meanEntropy: 1, truncated: false },
    ]);
  };
  const [rollout] = await playEpisodes({ turns, tokenizer, maxTokens: 2000, sequenceLength: 8000, write }, [
    { ...start, key: 0 },
  ]);
  return { opening: start.messages, ids: [...start.promptIds, ...rollout.completionIds], rollout };
}

describe("under TRL's copies of real chat templates", () => {
  const specials: Record<string, string[]> = { ...APPENDING, ...OTHERS };
  const names = Object.keys(specials);
  const episodes = new Map<string, Awaited<ReturnType<typeof played>> & { tokenizer: Tokenizer }>();
  const theirs = new Map<string, number[]>();
  const chatOf = (name: string): { messages: object[]; tools?: readonly ToolSchema[] } => {
    const [{ tools, ...first }, ...rest] = episodes.get(name)!.opening;
    return { messages: [first, ...rest, ...TURNS], tools };
  };

  beforeAll(async () => {
    const templates = await python<string[]>({ templates: names });
    for (const [i, name] of names.entries()) {
      const tokenizer = await openTokenizer(folderFiles(saved(name, withTemplate(templates[i], specials[name]))));
      episodes.set(name, { ...(await played(tokenizer)), tokenizer });
    }
    const chats = Object.keys(APPENDING).map((name) => ({ model: workspace.path(name), ...chatOf(name) }));
    (await python<number[][]>({ chats })).forEach((ids, i) => theirs.set(names[i], ids));
  });

  test.each(Object.keys(APPENDING))('%s gives the ids of apply_chat_template', (name) => {
    const { ids, tokenizer } = episodes.get(name)!;
    // A rollout ends at its stop token, and some templates add a line break.
    expect(ids).toEqual(theirs.get(name)!.slice(0, ids.length));
    expect(tokenizer.decode(theirs.get(name)!.slice(ids.length))).toMatch(/^\n?$/);
  });

  test.each(names)('%s has its calls read and answered, with no loss on the answers', (name) => {
    const { rollout, tokenizer, opening } = episodes.get(name)!;
    const unthought = (message: ChatMessage): ChatMessage => ({
      ...message,
      content: message.content.replace(/^<think>\s*<\/think>\s*/, ''),
    });
    expect(turnsOf(rollout.episode!).map(unthought)).toEqual(TURNS);
    const under = (mask: number): string =>
      tokenizer.decode(rollout.completionIds.filter((_, i) => rollout.lossMask[i] === mask));
    expect(under(0)).toMatch(/13 m away.*Are you sure\?/s);
    expect(under(1)).toMatch(/find.*Close by\..*Yes\.$/s);
    expect(under(1)).not.toMatch(/away|sure|assistant|model/);
    expect(tokenizer.chatText(opening)).toContain('Finds a café.');
  });

  test("Qwen3's earlier reasoning stays, though its template would drop it", () => {
    const { rollout, tokenizer, opening } = episodes.get('qwen3')!;
    expect(tokenizer.decode(rollout.completionIds).match(/<think>/g)).toHaveLength(3);
    expect(tokenizer.chatText([...opening, ...turnsOf(rollout.episode!)], true).match(/<think>/g)).toHaveLength(1);
  });
});

test("the starter's own rollouts have the ids of apply_chat_template", async () => {
  const config = { max_steps: 1, per_device_train_batch_size: 32, eval_sample_size: 0, log_completions: true };
  await workspace.train('starter', { preset: 'starter-tools', config });
  const rollouts = workspace.rollouts('starter').filter(({ episode }) => episode!.exchanges.length > 1);
  const chats = rollouts.map(({ messages }) => ({
    model: 'public/starter/tools',
    messages,
    tools: messages![0].tools,
  }));
  expect(chats.length).toBeGreaterThan(3);
  expect(rollouts.map((line) => [...line.prompt_ids, ...line.completion_ids])).toEqual(await python({ chats }));
});
