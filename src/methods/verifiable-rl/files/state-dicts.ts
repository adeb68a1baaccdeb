/** Finds the networks in a raw checkpoint, under any of the keys that upstream and its authors' scripts use. */
import type { ByteSource } from '../../../base/bytes.ts';
import { openSafetensors, readAll } from '../../../model/safetensors.ts';
import type { HostTensor } from '../../../model/types.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { DataError } from '../errors.ts';
import { entriesOf, type Layout } from '../slots.ts';
import { weightsFrom, widthsOf, type Fitted, type StateDict, type Widths } from '../weights.ts';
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
  layout: Layout,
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
  layout: Layout,
  config: VerifiableRLConfig,
): Promise<Float32Array> {
  const opened = await open(given);
  const key = ['state_dict', 'clf_state_dict'].find((each) => opened.entries.has(each));
  return weightsUnder(opened, key, widthsOf(layout, config).classifier);
}
