import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../../base/errors.ts';
import { unzipped, zipped } from '../../../base/testing.ts';
import { openSafetensors, readAll } from '../../../model/safetensors.ts';
import { filesOf, folderOf, jsonIn, sourceOf, withKeys, type Folder } from '../../../model/testing/folders.ts';
import { refusalOf } from '../../../model/testing/refusal.ts';
import { resolveConfig } from '../config.ts';
import { VerifiableRL } from '../model.ts';
import { EXPECTED, expectSameResults, FIXTURE } from '../testing.ts';
import { unpickle } from './pickle.ts';
import { classifierIn, networksIn, readSavedModel } from './saved-model.ts';
import { openTorchFile } from './torch-file.ts';

const WIDTHS = { edu: 3, role: 2, exec: 2, depth: 1 };
const config = { policy_hidden: 12, clf_hidden: 10 };
const { fitted } = await readSavedModel(filesOf(FIXTURE));
const fixture = (name: string): ReturnType<typeof sourceOf> => sourceOf(name, FIXTURE[name]!);
const latin1 = (text: string): Uint8Array => Uint8Array.from(text, (character) => character.charCodeAt(0));
const ARCHIVE = await unzipped(FIXTURE['model.pt'] as Uint8Array);
const rezipped = async (changes: Record<string, Uint8Array>): Promise<ReturnType<typeof sourceOf>> =>
  sourceOf('m.pt', await zipped({ ...ARCHIVE, ...changes }, 0));

function withOneWeightChanged(): ReturnType<typeof sourceOf> {
  const bytes = Buffer.from(FIXTURE['model.pt'] as Uint8Array);
  bytes[bytes.indexOf(ARCHIVE['model/data/0'])] ^= 1;
  return sourceOf('m.pt', bytes);
}

describe("PyTorch's files", async () => {
  it.each(['model.pt', 'final_model.pt'])('%s gives the same probabilities and paths', async (name) => {
    const model = await VerifiableRL.fromStateDicts(fixture(name), WIDTHS, { config });
    expectSameResults(await model.predictPaths(EXPECTED.features), EXPECTED.results);
  });

  it('keeps plain values', async () => {
    const contents = (await openTorchFile(fixture('final_model.pt'))).contents as Map<string, unknown>;
    const metrics = new Map(Object.entries({ f05: 0.37, done: true, note: null, shape: [1, 2, 3] }));
    expect(['step', 'epoch', 'extra'].map((key) => contents.get(key))).toEqual([
      2 ** 40,
      -1,
      new Map(Object.entries({ thresholds: [0.3], metrics })),
    ]);
  });

  it('finds a pretrained classifier under either key or bare, and follows strides', async () => {
    const saved = await folderOf((await VerifiableRL.load(filesOf(FIXTURE))).save());
    const bare = sourceOf('classifier.safetensors', saved['classifier.safetensors']!);
    const tensors = await readAll(await openSafetensors(bare));
    for (const given of [
      fixture('pretrained_classifier.pt'),
      fixture('model.pt'),
      bare,
      { state_dict: Object.fromEntries(tensors) },
    ]) {
      expect(await classifierIn(given, fitted.layout, fitted.config)).toEqual(fitted.classifier);
    }
  });

  it('refuses slots with no widths, an absent network, and shapes that the config does not have', async () => {
    const refusal = (...given: Parameters<typeof VerifiableRL.fromStateDicts>): Promise<string> =>
      refusalOf(() => VerifiableRL.fromStateDicts(...given));
    expect(await refusal(fixture('model.pt'), Object.keys(WIDTHS), { config })).toContain('width of every slot');
    expect(await refusal(fixture('pretrained_classifier.pt'), WIDTHS, { config })).toContain('has no policy');
    expect(await refusal(fixture('model.pt'), WIDTHS)).toContain(
      'net.0.weight has the shape [12, 8], and the slots and the config need [512, 8]',
    );
  });

  it.each([
    [fixture('other_global.pt'), 'names the global "argparse.Namespace"'],
    [await rezipped({ 'model/data/0': new Uint8Array(8) }), 'outside its storage'],
    [await rezipped({ 'model/byteorder': latin1('big') }), 'big-endian'],
    [sourceOf('m.pt', FIXTURE['model.pt']!.slice(0, 3000)), 'damaged or cut short'],
    [withOneWeightChanged(), 'the checksum of model/data/0 is wrong'],
    [sourceOf('m.pt', await zipped({ 'notes.txt': latin1('hello') })), 'no data.pkl'],
    [sourceOf('m.pt', latin1('\x80\x02}.')), 'not the zip'],
    [sourceOf('m.pt', 'version https://git-lfs.github.com/spec/v1'), 'Git LFS'],
  ])('refuses a file that is not one (%#)', async (source, message) => {
    expect(await refusalOf(() => networksIn(source, fitted.layout, fitted.config))).toContain(message);
  });
});

describe('the unpickler', () => {
  it.each([
    ['\x80\x02cos\ngetcwd\n)R.', 'names the global "os.getcwd"'],
    ['ctorch\nHalfStorage\n.', 'names the global "torch.HalfStorage"'],
    ['(ios\ngetcwd\n.', 'uses the opcode INST'],
    ['NN\x93.', 'uses the opcode STACK_GLOBAL'],
    ['ccollections\nOrderedDict\n)\x81.', 'uses the opcode NEWOBJ'],
    ['\xff', 'uses the opcode 0xff'],
    ['ctorch\nFloatStorage\n)R.', 'damaged'],
    ['X\xff\xff\xff\xff', 'damaged'],
    ['h\x01.', 'damaged'],
  ])('refuses %j', async (pickle, message) => {
    expect(await refusalOf(() => unpickle(latin1(pickle), 'm.pt'))).toContain(message);
  });

  it('meets any damage with a message, or with weights of the right size', async () => {
    const pickle = ARCHIVE['model/data.pkl'];
    const edits = fc.array(fc.tuple(fc.nat(pickle.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const damaged = pickle.slice();
      for (const [at, byte] of changes) damaged[at] = byte;
      await networksIn(await rezipped({ 'model/data.pkl': damaged }), fitted.layout, fitted.config).then(
        ({ policy }) => expect(policy).toHaveLength(fitted.policy.length),
        (error: unknown) => expect(error).toBeInstanceOf(InputError),
      );
    });
    await fc.assert(property, { seed: 8, numRuns: 200 });
  });
});

describe('a saved model', () => {
  const resaved = async (folder: Folder): Promise<Folder> =>
    folderOf((await VerifiableRL.load(filesOf(folder))).save());

  it("loads again, with think-reason-learn's names and only its 35 keys", async () => {
    const saved = await resaved(FIXTURE);
    expect((await readSavedModel(filesOf(saved))).fitted).toEqual(fitted);
    expect(jsonIn(saved, 'meta.json')).toMatchObject({
      format_version: 1,
      slot_dims: WIDTHS,
      device: 'cpu',
      random_state: 8,
    });
    expect(jsonIn(saved, 'meta.json').config).toEqual(jsonIn(FIXTURE, 'meta.json').config);
    expect(Object.keys(jsonIn(saved, 'meta.json').config as object)).toHaveLength(35);
    const { tensors } = await openSafetensors(sourceOf('policy', saved['policy.safetensors']!));
    expect([...tensors.keys()]).toEqual([0, 2, 4, 6].flatMap((layer) => [`net.${layer}.weight`, `net.${layer}.bias`]));
    expect(fitted.config).toEqual(resolveConfig(config));
  });

  it('keeps an option that is on, the costs, and the order of names that look like numbers', async () => {
    const slots = { slot_names: ['9', '2', 'x', '1'], slot_dims: { 9: 3, 2: 2, x: 2, 1: 1 }, slot_costs: [1, 2, 3, 4] };
    const saved = await resaved(
      withKeys(FIXTURE, 'meta.json', { ...slots, config: { ...config, mask_revealed: true } }),
    );
    expect((await readSavedModel(filesOf(saved))).fitted).toMatchObject({
      layout: { names: slots.slot_names, widths: [3, 2, 2, 1], costs: slots.slot_costs },
      config: { mask_revealed: true, mask_bits: false },
    });
  });

  it.each([
    [{ config: { ...config, gamma: 1 } }, 'folder/meta.json: There is no setting gamma.'],
    [{ format_version: 2 }, 'written by a newer Rollout Studio'],
    [{ slot_dims: { edu: 3 } }, 'the width of slot "role"'],
  ])('is refused with %j', async (keys, message) => {
    expect(await refusalOf(() => VerifiableRL.load(filesOf(withKeys(FIXTURE, 'meta.json', keys))))).toContain(message);
  });
});
