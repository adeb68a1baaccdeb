import { describe, expect, test } from 'vitest';
import { InputError, MissingBaseError } from '../base/errors.ts';
import { nodeHost } from '../cli/host.ts';
import { modelDigest } from '../eval/digest.ts';
import {
  filesOf,
  fixtureFolder,
  fixtureModel,
  folderOf,
  withKeys,
  withTensors,
  type Folder,
} from '../model/testing/folders.ts';
import type { ResolveModel } from '../model/types.ts';
import { resolveConfig } from './config/resolve.ts';
import { configToYaml } from './config/yaml.ts';
import { exportFiles } from './export/export.ts';
import { resumeFiles, weightFiles } from './folder/checkpoint.ts';
import { trainedWithFile } from './folder/trained-with.ts';
import { describeModel, namesForBase, openNamedModel } from './open-model.ts';

const BASE = fixtureFolder('llama/model');
const PROMPT_SPEC = { systemPrompt: 'Give 2 answers, "all" of them.\n', labels: ['Croup', 'Flu 流感'] };
const { config } = resolveConfig([
  {
    source: 'test',
    values: {
      model_name_or_path: 'owner/llama',
      model_revision: 'v2',
      format_pattern: 'multi_answer',
      num_candidates: 2,
    },
  },
]);

function resolver(folders: Record<string, Folder>, asked: string[] = []): ResolveModel {
  return (name, revision) => {
    asked.push(`${name}@${revision}`);
    if (!(name in folders)) throw new InputError(`${name}: no such model.`);
    return filesOf(folders[name], name);
  };
}

async function finalFolder(): Promise<Folder> {
  const { model, adapter } = await fixtureModel('llama');
  return folderOf([...(await weightFiles(model, adapter)), trainedWithFile({ config, step: 7, ...PROMPT_SPEC })]);
}

function peftAdapter(base: string | null): Folder {
  return withKeys(fixtureFolder('llama/adapter'), 'adapter_config.json', { base_model_name_or_path: base });
}

describe('what a model was trained with', () => {
  test('comes back from final/, from a checkpoint and from both exports, with the base at its revision', async () => {
    const { adapter } = await fixtureModel('llama');
    const snapshot = { step: 7, weights: adapter, optimizer: new Map(), state: {} };
    const checkpoint = {
      ...(await finalFolder()),
      ...(await folderOf(resumeFiles(snapshot))),
      'config.yaml': configToYaml(config),
    };
    const folders: Record<string, Folder> = { 'owner/llama': BASE, final: await finalFolder(), checkpoint };
    const asked: string[] = [];
    const final = await openNamedModel('final', resolver(folders, asked));
    expect(asked).toEqual(['final@undefined', 'owner/llama@v2']);
    expect(final.adapter).toEqual(adapter);
    const host = { ...nodeHost(), resolveModel: resolver(folders) };
    for (const format of ['adapter', 'merged'] as const)
      folders[format] = await folderOf(await exportFiles(host, { model: 'final', format }));

    for (const name of ['final', 'checkpoint', 'adapter', 'merged']) {
      const opened = await openNamedModel(name, resolver(folders));
      expect(opened.trainedWith, name).toEqual({ config, step: 7, ...PROMPT_SPEC });
      expect(opened.adapter === undefined, name).toBe(name === 'merged');
    }
  });

  test("is an older folder's config alone, and nothing for another trainer's", async () => {
    const { model, adapter } = await fixtureModel('llama');
    const weights = await folderOf(await weightFiles(model, adapter));
    const trainedWith = async (yaml?: string): Promise<unknown> =>
      (await openNamedModel('old', resolver({ 'owner/llama': BASE, old: { ...weights, 'config.yaml': yaml } })))
        .trainedWith;
    expect(await trainedWith(configToYaml(config))).toEqual({ config });
    for (const yaml of [undefined, 'seed: 1', 'base_model: x\nadapter: lora', '[}'])
      expect(await trainedWith(yaml)).toBeUndefined();
  });

  test('survives a key that a later studio added, and is refused in a later format', async () => {
    const final = await finalFolder();
    const open = (keys: Record<string, unknown>): Promise<unknown> =>
      describeModel('m', resolver({ 'owner/llama': BASE, m: withKeys(final, 'rollout_studio.json', keys) }));
    await expect(open({ config: { ...config, new_key: 1 } })).resolves.toMatchObject({ trainedWith: { config } });
    await expect(open({ format_version: 2 })).rejects.toThrow(
      'm/rollout_studio.json: written by a newer Rollout Studio',
    );
    await expect(open({ labels: [1] })).rejects.toThrow('m/rollout_studio.json: labels.0');
  });
});

describe("an adapter's base", () => {
  test.each([
    ['owner/name', ['owner/name', 'name']],
    ['/home/me/models/tiny/', ['/home/me/models/tiny/', 'tiny']],
    ['C:\\runs\\first\\checkpoint-20', ['C:\\runs\\first\\checkpoint-20', 'first/checkpoint-20']],
    ['public/starter', ['starter']],
    ['tiny', ['tiny']],
    ['', []],
  ])('%j may be %j', (declared, names) => expect(namesForBase(declared)).toEqual(names));

  test("is found by the end of another machine's path", async () => {
    const opened = await openNamedModel('lora', resolver({ tiny: BASE, lora: peftAdapter('/data/models/tiny') }));
    expect([opened.base.files.name, opened.adapter?.lora?.rank]).toEqual([
      'tiny',
      (await fixtureModel('llama')).adapter.lora?.rank,
    ]);
  });

  test.each([
    ['/data/gone', "lora: this adapter's base model cannot be opened. /data/gone: no such model."],
    [null, 'lora: this adapter does not name its base model.'],
  ])('when it is %j, can be bound', async (declared, message) => {
    const resolve = resolver({ mine: BASE, lora: peftAdapter(declared) });
    await expect(openNamedModel('lora', resolve)).rejects.toEqual(new MissingBaseError(message));
    expect((await openNamedModel('lora', resolve, { base: 'mine' })).base.files.name).toBe('mine');
  });

  test('is refused when its shapes or its weights are not those trained on', async () => {
    const altered = await withTensors(BASE, 'model.safetensors', () => undefined);
    const resolve = resolver({
      altered,
      qwen: fixtureFolder('qwen3/model'),
      ours: await finalFolder(),
      lora: peftAdapter('qwen'),
    });
    await expect(openNamedModel('ours', resolve, { base: 'altered' })).rejects.toThrow(
      'trained on other weights (owner/llama)',
    );
    await expect(openNamedModel('lora', resolve)).rejects.toThrow(/^lora: tensor .* the model qwen/);
  });

  test('gives way to a tokenizer that was saved with the adapter', async () => {
    const template = {
      'tokenizer.json': BASE['tokenizer.json'],
      'chat_template.jinja': 'Q: {{ messages[0].content }}',
    };
    const { base } = await openNamedModel(
      'lora',
      resolver({ tiny: BASE, lora: { ...peftAdapter('tiny'), ...template } }),
    );
    expect(base.tokenizer.chatText([{ role: 'user', content: 'why' }])).toBe('Q: why');
  });
});

test('a model that training cached opens while the Hub is out of reach, and says so', async () => {
  const { open } = filesOf(BASE);
  const offline: ResolveModel = (name) => ({
    name,
    open: (path) =>
      /adapter|rollout|yaml/.test(path) ? Promise.reject(new InputError('cannot be reached')) : open(path),
  });
  expect((await openNamedModel('owner/llama', offline)).notices).toEqual([expect.stringContaining('as a plain model')]);
});

test('the digest follows the weights, and not their name', async () => {
  const lora = peftAdapter('a');
  const nudged = await withTensors(lora, 'adapter_model.safetensors', (tensors) => [...tensors.values()][0].data[0]++);
  const scaled = withKeys(lora, 'adapter_config.json', { lora_alpha: 99 });
  const resolve = resolver({ a: BASE, b: BASE, lora, nudged, scaled });
  const digests = await Promise.all(
    ['a', 'b', 'lora', 'nudged', 'scaled'].map(async (name) => modelDigest(await openNamedModel(name, resolve))),
  );
  expect(digests[0]).toBe(digests[1]);
  expect(new Set(digests).size).toBe(4);
});
