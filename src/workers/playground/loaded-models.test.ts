import { expect, onTestFinished, test } from 'vitest';
import { testGpu } from '../../gpu/testing.ts';
import type { TextGenerator } from '../../model/generator.ts';
import type { OpenedModel, ResolveModel } from '../../runs/open-model.ts';
import { filesOf, fixtureFolder, type Folder } from '../../model/testing/folders.ts';
import { LoadedModels, type Versions } from './loaded-models.ts';

const FOLDERS: Record<string, Folder> = {
  llama: fixtureFolder('llama/model'),
  first: fixtureFolder('llama/adapter'),
  second: fixtureFolder('llama/adapter'),
  qwen2: fixtureFolder('qwen2/model'),
};
const resolve: ResolveModel = (name) => filesOf(FOLDERS[name], name);

interface Loading {
  readonly generators: TextGenerator[];
  /** The models whose weights went to the GPU. */
  readonly uploaded: string[];
}

/** In the order in which a question goes about it. */
async function load(
  models: LoadedModels,
  names: string[],
  versions: Versions = new Map(),
  rollouts = 2,
): Promise<Loading> {
  const opened: OpenedModel[] = [];
  for (const name of names) opened.push(await models.open(name, resolve, versions, {}));
  models.keepOnly(opened, true);
  const uploaded = new Set<string>();
  const generators: TextGenerator[] = [];
  for (const model of opened) {
    const onLoadProgress = (): void => void uploaded.add(model.name);
    generators.push(await models.generatorFor(model, { sequenceLength: 20, rollouts, onLoadProgress }));
  }
  models.keepOnly(opened);
  return { generators, uploaded: [...uploaded] };
}

function loadedModels(): LoadedModels {
  const models = new LoadedModels(testGpu);
  onTestFinished(() => void models.unload());
  return models;
}

test('a base goes to the GPU once, through more questions, more samples and other checkpoints', async () => {
  const models = loadedModels();
  const before = await load(models, ['llama', 'first']);
  const bytes = models.gpuBytes;
  expect(before.uploaded).toEqual(['llama']);
  expect((await load(models, ['llama', 'first'])).generators[1]).toBe(before.generators[1]);
  expect((await load(models, ['llama', 'second'])).uploaded).toEqual([]);
  expect(models.gpuBytes).toBe(bytes);

  const more = await load(models, ['first'], new Map(), 8);
  expect([more.uploaded, more.generators[0].plan.wave]).toEqual([[], 8]);
  expect((await load(models, ['qwen2'])).uploaded).toEqual(['qwen2']);
  expect((await load(models, ['first'])).uploaded).toEqual(['first']);
  models.unload();
  expect(models.gpuBytes).toBe(0);
});

test('weights that were written again are read again, and weights that were deleted still answer', async () => {
  const models = loadedModels();
  await load(models, ['llama'], new Map([['llama', 1]]));
  expect((await load(models, ['llama'], new Map([['llama', 2]]))).uploaded).toEqual(['llama']);
  expect((await load(models, ['llama'], new Map())).uploaded).toEqual([]);
});

test('a base is opened anew for an adapter of another commit, and at another address', async () => {
  const models = loadedModels();
  const at =
    (commit: string): ResolveModel =>
    (name) => ({ ...filesOf(FOLDERS[name], name), commit: () => Promise.resolve(commit) });
  const commitOf = async (name: string, commit: string): Promise<unknown> =>
    (await models.open(name, at(commit), new Map(), { base: 'llama' })).base.commit;
  expect([await commitOf('first', 'a'), await commitOf('second', 'b'), await commitOf('llama', 'c')]).toEqual([
    'a',
    'b',
    'b',
  ]);
  models.useHub('another');
  expect(await commitOf('llama', 'c')).toBe('c');
});
