import { readFile } from 'node:fs/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { nodeHost } from '../../cli/host.ts';
import { PRESETS } from '../../methods/registry.ts';
import type { TrainingInputs } from '../../methods/training.ts';
import type { Policy } from '../../model/policy.ts';
import { Gate } from '../../rl/gate.ts';
import type { Host } from '../../runs/host.ts';
import { setUpLanguageModel } from '../../runs/language-model.ts';
import { PASSED_ROWS } from '../../runs/splits.ts';
import { configOf } from '../../runs/testing.ts';
import { installEmptyStorage } from '../../storage/testing.ts';
import { lazyDatabase } from '../database.ts';
import { openPromptModel, promptOf } from './prompts.ts';

const appUrl = new URL('../../../public/', import.meta.url).href;

const CHAT = [
  { role: 'system', content: 'Pick one.' },
  { role: 'user', content: 'A baker has 2 figs.' },
  { role: 'assistant', content: '2 figs' },
  { role: 'user', content: 'A cook has 3 pears.' },
  { role: 'assistant', content: '<think>' },
];
const TEMPLATE = '{% for message in messages %}{{ fruit }} {{ message.content }}{% endfor %}';

beforeEach(() => {
  installEmptyStorage();
  vi.stubGlobal('fetch', async (url: URL) => {
    const bytes = await readFile(url).catch(() => undefined);
    return new Response(bytes, { status: bytes ? 200 : 404 });
  });
});

test.each<[preset: string, values: object, prompt: unknown, shown: RegExp]>([
  ['starter-grpo', { system_prompt: null }, 'A baker has 2 figs. ', /^<\|user\|>A baker has 2 figs\. <\|assistant\|>$/],
  ['starter-grpo', { system_prompt: null, apply_chat_template: false }, 'A baker has', /^A baker has$/],
  [
    'starter-grpo',
    { chat_template: TEMPLATE, chat_template_kwargs: { fruit: 'limes' } },
    CHAT,
    /^limes Pick.*limes <think>$/,
  ],
  ['starter-grpo', {}, CHAT, /Pick one.*2 figs.*<\|assistant\|><think>$/],
  ['starter', { apply_chat_template: false }, 'A child has a fever.', /^Diagnose.*A child has a fever\.\s*$/s],
  ['starter', {}, CHAT, /2 figs.*3 pears/s],
  ['starter-rlpr', {}, CHAT, /2 figs.*3 pears/s],
  ['starter-rosa', { chat_template: TEMPLATE }, 'A baker has 2 figs.', /^ Think[^|]* A baker has 2 figs\.\s*$/],
  ['starter-evo-pi', {}, 'Which scan?', /Which scan\?/],
])('under %s with %j, the preview of %j has the ids that training has', async (preset, values, prompt, shown) => {
  const rows = { dataset_name: PASSED_ROWS.dataset, eval_sample_size: 0, sft_steps: 0 };
  const config = configOf(PRESETS[preset].values, rows, values);
  const host = {
    ...nodeHost({}),
    gate: new Gate(),
    log: vi.fn(),
    onProgress: vi.fn(),
    // Prompts are encoded before anything is computed.
    openPolicy: () => Promise.resolve({} as Policy),
  } as Host as Host & TrainingInputs;
  const dataset = [{ prompt, answer: '9 plums' }];
  const { run } = await setUpLanguageModel(config, host, { paths: config, dataset });
  const [{ row, promptIds }] = await run.prompts.all();

  const model = await openPromptModel(config, { appUrl, hub: { endpoint: '', token: '' }, database: lazyDatabase() });
  const { text, ids } = promptOf(config, model!, row);
  expect(ids).toEqual(promptIds);
  expect(text).toMatch(shown);
});
