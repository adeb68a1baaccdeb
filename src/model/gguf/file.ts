/** The GGUF container, version 3: typed metadata, a list of tensors, and then their data, each at a multiple of 32 bytes. */
import { elementCount } from '../dtypes.ts';
import { ENCODINGS, type GgufDtype } from './rounding.ts';

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE_IDS = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 } as const;

type Scalar = string | number | boolean;
type Typed<Type, Item> = readonly [type: Type, value: Item | readonly Item[]];
type Value = Typed<'u32' | 'i32' | 'f32', number> | Typed<'bool', boolean> | Typed<'string', string>;

/** A key with no value is left out. */
export type Metadata = Readonly<Record<string, Value | undefined>>;

export interface GgufTensor {
  readonly name: string;
  /** Outermost first, as in PyTorch. */
  readonly shape: readonly number[];
  readonly dtype: GgufDtype;
  chunks(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

class HeaderWriter {
  private readonly encoder = new TextEncoder();
  private bytes = new Uint8Array(2 ** 16);
  private view = new DataView(this.bytes.buffer);
  private length = 0;

  /** Gives the place of `count` more bytes. */
  private take(count: number): number {
    if (this.length + count > this.bytes.length) {
      const larger = new Uint8Array(2 * (this.length + count));
      larger.set(this.bytes);
      [this.bytes, this.view] = [larger, new DataView(larger.buffer)];
    }
    return (this.length += count) - count;
  }

  raw(bytes: Uint8Array): void {
    const place = this.take(bytes.length);
    this.bytes.set(bytes, place);
  }

  count(value: number): void {
    const place = this.take(8);
    this.view.setBigUint64(place, BigInt(value), true);
  }

  scalar(type: Value[0], value: Scalar): void {
    if (typeof value === 'string') {
      const bytes = this.encoder.encode(value);
      this.count(bytes.length);
      return this.raw(bytes);
    }
    if (typeof value === 'boolean') return this.raw(Uint8Array.of(Number(value)));
    const place = this.take(4);
    if (type === 'f32') this.view.setFloat32(place, value, true);
    else this.view.setInt32(place, value, true);
  }

  value([type, value]: Value): void {
    if (typeof value === 'object') this.scalar('u32', TYPE_IDS.array);
    this.scalar('u32', TYPE_IDS[type]);
    if (typeof value !== 'object') return this.scalar(type, value);
    this.count(value.length);
    for (const item of value) this.scalar(type, item);
  }

  aligned(): Uint8Array {
    this.take(padded(this.length) - this.length);
    return this.bytes.subarray(0, this.length);
  }
}

function padded(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

function sizeOf({ shape, dtype }: GgufTensor): number {
  return elementCount(shape) * ENCODINGS[dtype].bytesPerValue;
}

function headerOf(metadata: Metadata, tensors: readonly GgufTensor[]): Uint8Array {
  const entries = Object.entries(metadata).flatMap(([key, value]) => (value ? [[key, value] as const] : []));
  const header = new HeaderWriter();
  header.raw(new TextEncoder().encode('GGUF'));
  header.scalar('u32', VERSION);
  header.count(tensors.length);
  header.count(entries.length);
  for (const [key, value] of entries) {
    header.scalar('string', key);
    header.value(value);
  }
  let offset = 0;
  for (const tensor of tensors) {
    header.scalar('string', tensor.name);
    header.scalar('u32', tensor.shape.length);
    for (const length of tensor.shape.toReversed()) header.count(length);
    header.scalar('u32', ENCODINGS[tensor.dtype].tensorType);
    header.count(offset);
    offset += padded(sizeOf(tensor));
  }
  return header.aligned();
}

export async function* ggufChunks(metadata: Metadata, tensors: readonly GgufTensor[]): AsyncGenerator<Uint8Array> {
  yield headerOf(metadata, tensors);
  for (const tensor of tensors) {
    let written = 0;
    for await (const chunk of tensor.chunks()) {
      written += chunk.length;
      yield chunk;
    }
    if (written !== sizeOf(tensor)) throw new Error(`${tensor.name} has ${written} bytes, and not ${sizeOf(tensor)}`);
    if (padded(written) > written) yield new Uint8Array(padded(written) - written);
  }
}
