/**
 * Models in files. A folder has `meta.json` as think-reason-learn writes it, plus our keys, and a safetensors file for
 * each network. A raw checkpoint has the networks under any of the keys that its authors' scripts use.
 */
import { z } from 'zod';
import { jsonFile, type ByteSource, type OutputFile } from '../../../base/bytes.ts';
import { neededFile, readJson } from '../../../model/file-contents.ts';
import { openSafetensors, readAll, safetensorsFile } from '../../../model/safetensors.ts';
import type { HostTensor, ModelFiles } from '../../../model/types.ts';
import { resolveConfig, storedConfig, type VerifiableRLConfig } from '../config.ts';
import { ConfigError, DataError } from '../errors.ts';
import { checkedSlots, entriesOf, layoutOf, type SlotLayout } from '../slots.ts';
import type { DeviceChoice } from '../types.ts';
import { stateDictOf, weightsFrom, widthsOf, type Fitted, type StateDict, type Widths } from '../weights.ts';
import { StoredTensor } from './pickle.ts';
import { openTorchFile } from './torch-file.ts';

/** State dicts by name. Other entries are ignored. */
export type Checkpoint = ReadonlyMap<string, unknown> | Readonly<Record<string, unknown>>;

interface Opened {
  readonly name: string;
  readonly entries: ReadonlyMap<string, unknown>;
  readonly read?: (tensor: StoredTensor) => HostTensor;
}

function isFile(given: object): given is ByteSource {
  return 'read' in given && typeof given.read === 'function';
}

function isTensor(value: unknown): value is HostTensor {
  const { shape, data } = (value ?? {}) as Partial<HostTensor>;
  return Array.isArray(shape) && data instanceof Float32Array;
}

function dictOf(value: unknown): Map<string, unknown> {
  return new Map(typeof value === 'object' && value !== null ? entriesOf(value as Checkpoint) : []);
}

async function open(given: Checkpoint | ByteSource): Promise<Opened> {
  if (!isFile(given)) return { name: 'The checkpoint', entries: dictOf(given) };
  const { name, size } = given;
  // A safetensors file's header is JSON, after its 8-byte length.
  const isSafetensors = (await given.read(0, Math.min(size, 9)))[8] === 0x7b;
  if (isSafetensors) return { name, entries: await readAll(await openSafetensors(given)) };
  const file = await openTorchFile(given);
  return { name, entries: dictOf(file.contents), read: (tensor) => file.read(tensor) };
}

/** `key` is undefined where the checkpoint is itself the state dict. */
function weightsUnder({ name, entries, read }: Opened, key: string | undefined, widths: Widths): Float32Array {
  const place = key === undefined ? name : `${name}: ${key}`;
  const tensors = [...(key === undefined ? entries : dictOf(entries.get(key)))].map(([tensorName, value]) => {
    const tensor = value instanceof StoredTensor ? read?.(value) : value;
    if (typeof tensorName !== 'string') throw new DataError(`${place} is not a state dict: a key is not text.`);
    if (!isTensor(tensor)) throw new DataError(`${place} is not a state dict: ${tensorName} is not a tensor.`);
    return [tensorName, tensor] as const;
  });
  return weightsFrom(new Map(tensors), widths, place);
}

export async function networksIn(
  given: Checkpoint | ByteSource,
  layout: SlotLayout,
  config: VerifiableRLConfig,
): Promise<Fitted> {
  const opened = await open(given);
  const widths = widthsOf(layout, config);
  const network = (role: keyof typeof widths, keys: readonly string[]): Float32Array => {
    const key = keys.find((each) => opened.entries.has(each));
    if (!key) throw new DataError(`${opened.name} has no ${role}. It was looked for under ${keys.join(', ')}.`);
    return weightsUnder(opened, key, widths[role]);
  };
  const policy = network('policy', ['policy_state_dict', 'policy']);
  return { layout, config, policy, classifier: network('classifier', ['clf_state_dict', 'classifier', 'clf']) };
}

export async function classifierIn(
  given: StateDict | Checkpoint | ByteSource,
  layout: SlotLayout,
  config: VerifiableRLConfig,
): Promise<Float32Array> {
  const opened = await open(given);
  const key = ['state_dict', 'clf_state_dict'].find((each) => opened.entries.has(each));
  return weightsUnder(opened, key, widthsOf(layout, config).classifier);
}

export interface SavedModel {
  readonly fitted: Fitted;
  readonly device: DeviceChoice;
  readonly randomState: number | null;
}

export const META_FILE = 'meta.json';
const META_VERSION = 1;
const TORCH_WEIGHTS = 'model.pt';
const ROLES = ['policy', 'classifier'] as const;

const metaSchema = z.object({
  format_version: z.int().max(META_VERSION, 'written by a newer Rollout Studio. Update it.').optional(),
  slot_names: z.array(z.string()),
  slot_dims: z.record(z.string(), z.number()),
  slot_costs: z.array(z.number()).optional(),
  config: z.looseObject({}).default({}),
  device: z.string().default('cpu'),
  backend: z.string().optional(),
  random_state: z.number().multipleOf(1).nullable().default(null),
});

export function savedModelFiles({ fitted, device, randomState }: SavedModel): OutputFile[] {
  const { layout, config } = fitted;
  const meta: z.input<typeof metaSchema> = {
    format_version: META_VERSION,
    slot_names: [...layout.names],
    slot_dims: Object.fromEntries(layout.names.map((name, slot) => [name, layout.widths[slot]])),
    slot_costs: [...layout.costs],
    config: storedConfig(config),
    // This one is PyTorch's.
    device: 'cpu',
    backend: device,
    random_state: randomState,
  };
  const widths = widthsOf(layout, config);
  return [
    jsonFile(META_FILE, meta),
    ...ROLES.map((role) => safetensorsFile(`${role}.safetensors`, stateDictOf(fitted[role], widths[role]))),
  ];
}

function describedBy(meta: z.output<typeof metaSchema>, fileName: string): Pick<Fitted, 'layout' | 'config'> {
  try {
    const config = resolveConfig(meta.config);
    const slots = meta.slot_names.map((name, slot) => ({
      name,
      width: meta.slot_dims[name] ?? 0,
      cost: meta.slot_costs?.[slot],
    }));
    return { config, layout: layoutOf(checkedSlots(slots, config))! };
  } catch (error) {
    throw error instanceof ConfigError ? new ConfigError(`${fileName}: ${error.message}`) : error;
  }
}

export async function readSavedModel(files: ModelFiles): Promise<SavedModel> {
  const source = await neededFile(files, META_FILE);
  const meta = await readJson(source, metaSchema);
  const { layout, config } = describedBy(meta, source.name);
  // A model that asked for a GPU must still load where there is none.
  const device = (meta.backend ?? meta.device) === 'cpu' ? 'cpu' : 'auto';
  const randomState = meta.random_state;

  const torchFile = (await files.open('policy.safetensors')) ? undefined : await files.open(TORCH_WEIGHTS);
  if (torchFile) return { device, randomState, fitted: await networksIn(torchFile, layout, config) };
  const network = async (role: (typeof ROLES)[number]): Promise<Float32Array> => {
    const file = await neededFile(files, `${role}.safetensors`);
    return weightsFrom(await readAll(await openSafetensors(file)), widthsOf(layout, config)[role], file.name);
  };
  const fitted = { layout, config, policy: await network('policy'), classifier: await network('classifier') };
  return { device, randomState, fitted };
}
