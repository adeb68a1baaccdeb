/**
 * Reads and writes safetensors files a piece at a time, so that a model is never whole in memory.
 * A file starts with eight bytes that give the header's length, then that much JSON, which places each tensor in the
 * data that follows. Nothing in the header is believed until it has been checked against the file's size.
 */
import { z } from 'zod';
import type { ByteSource, OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { BYTES_PER_ELEMENT, elementCount, toFloat32 } from './dtypes.ts';
import { checked, parseJson, refuseImpostor, SIGNATURE_BYTES } from './file-contents.ts';
import type { Dtype, HostTensor, HostTensors, TensorInfo, TensorSource } from './types.ts';

const LENGTH_BYTES = 8;

/** A real model's header is under 1 MiB. The format allows 100 MB, which would take many seconds to refuse. */
const MAX_HEADER_MIB = 8;

const DTYPES = new Map(Object.entries<Dtype>({ F32: 'f32', F16: 'f16', BF16: 'bf16' }));

const count = z.int().nonnegative();
const entrySchema = z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) });
const headerSchema = z.looseObject({ __metadata__: z.record(z.string(), z.string()).nullish() });

interface PlacedTensor extends TensorInfo {
  /** Positions in the whole file. */
  readonly start: number;
  readonly end: number;
}

type Metadata = Readonly<Record<string, string>>;

export interface Header {
  readonly tensors: ReadonlyMap<string, PlacedTensor>;
  readonly metadata: Metadata;
  /** The size that the file must have. */
  readonly fileSize: number;
}

/** Where the data begins, given the file's first `SIGNATURE_BYTES`, or all of a shorter file. */
export function dataStartOf(start: Uint8Array, fileName: string): number {
  refuseImpostor(start, fileName);
  if (start.length <= LENGTH_BYTES) {
    throw new InputError(`${fileName}: ${start.length} bytes is too short for a safetensors file`);
  }
  const length = new DataView(start.buffer, start.byteOffset).getBigUint64(0, true);
  if (start[LENGTH_BYTES] !== '{'.charCodeAt(0)) {
    throw new InputError(`${fileName}: not a safetensors file (it does not start with a length and a JSON header)`);
  }
  if (length > MAX_HEADER_MIB * 2 ** 20) {
    throw new InputError(
      `${fileName}: not a safetensors file that can be read: its header claims ${length} bytes, and the limit is ${MAX_HEADER_MIB} MiB`,
    );
  }
  return LENGTH_BYTES + Number(length);
}

function placeTensor(entry: unknown, dataStart: number, place: string): PlacedTensor {
  const { dtype: dtypeName, shape, data_offsets: offsets } = checked(entrySchema, entry, place);
  const dtype = DTYPES.get(dtypeName);
  if (!dtype) {
    throw new InputError(`${place}: dtype ${dtypeName} is not supported. Use unquantised weights: BF16, F16 or F32.`);
  }
  const needed = elementCount(shape) * BYTES_PER_ELEMENT[dtype];
  const given = offsets[1] - offsets[0];
  if (given !== needed) {
    throw new InputError(`${place}: [${shape.join(', ')}] in ${dtypeName} takes ${needed} bytes, but has ${given}`);
  }
  return { dtype, shape, start: dataStart + offsets[0], end: dataStart + offsets[1] };
}

/** `bytes` is the file up to where its data begins. */
export function parseHeader(bytes: Uint8Array, fileName: string): Header {
  const place = `${fileName}: header`;
  const json = parseJson(new TextDecoder().decode(bytes.subarray(LENGTH_BYTES)), place);
  const { __metadata__: metadata, ...entries } = checked(headerSchema, json, place);
  const placed = Object.entries(entries)
    .map(([name, entry]) => [name, placeTensor(entry, bytes.length, `${fileName}: tensor ${name}`)] as const)
    .sort(([, a], [, b]) => a.start - b.start || a.end - b.end);

  let position = bytes.length;
  for (const [name, { start, end }] of placed) {
    if (start !== position) {
      const fault = start < position ? 'overlaps' : 'leaves a gap after';
      throw new InputError(`${fileName}: tensor ${name}: its data ${fault} what comes before it`);
    }
    position = end;
  }
  return { tensors: new Map(placed), metadata: metadata ?? {}, fileSize: position };
}

export function checkFileSize(size: number, expected: number, fileName: string): void {
  if (size === expected) return;
  const fault = size < expected ? 'is cut short' : 'is too long';
  throw new InputError(`${fileName}: the file ${fault}: it has ${size} bytes, and its header calls for ${expected}`);
}

/** The bytes that come before f32 tensors of these shapes, laid end to end in this order. */
function encodeHeader(shapes: ReadonlyMap<string, readonly number[]>, metadata: Metadata): Uint8Array {
  let position = 0;
  const entries = [...shapes].map(([name, shape]) => {
    const start = position;
    position += elementCount(shape) * BYTES_PER_ELEMENT.f32;
    return [name, { dtype: 'F32', shape, data_offsets: [start, position] }] as const;
  });
  const json = new TextEncoder().encode(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  // Spaces pad the header, so that a reader that maps the file finds its tensors aligned.
  const length = Math.ceil(json.length / 8) * 8;
  const bytes = new Uint8Array(LENGTH_BYTES + length).fill(' '.charCodeAt(0));
  new DataView(bytes.buffer).setBigUint64(0, BigInt(length), true);
  bytes.set(json, LENGTH_BYTES);
  return bytes;
}

export interface Safetensors extends TensorSource {
  readonly metadata: Metadata;
}

/** The most elements that are read at once: 16 MiB as f32. */
const PIECE_ELEMENTS = 2 ** 22;

/** A name that the source lacks is the caller's mistake, not the user's. */
export function tensorNamed<Tensor>(tensors: ReadonlyMap<string, Tensor>, name: string): Tensor {
  const tensor = tensors.get(name);
  if (!tensor) throw new Error(`There is no tensor ${name}`);
  return tensor;
}

export function shapesOf(tensors: TensorSource['tensors'] | HostTensors): Map<string, readonly number[]> {
  return new Map([...tensors].map(([name, { shape }]) => [name, shape]));
}

/** Reads and checks the header only. */
export async function openSafetensors(source: ByteSource): Promise<Safetensors> {
  const dataStart = dataStartOf(await source.read(0, Math.min(SIGNATURE_BYTES, source.size)), source.name);
  if (dataStart > source.size) checkFileSize(source.size, dataStart, source.name);
  const { tensors, metadata, fileSize } = parseHeader(await source.read(0, dataStart), source.name);
  checkFileSize(source.size, fileSize, source.name);

  async function read(name: string, start = 0, end?: number): Promise<Uint8Array> {
    const tensor = tensorNamed(tensors, name);
    const count = elementCount(tensor.shape);
    end ??= count;
    if (!(start >= 0 && start <= end && end <= count)) {
      throw new RangeError(`Elements ${start} to ${end} are outside ${name}, which has ${count}`);
    }
    const width = BYTES_PER_ELEMENT[tensor.dtype];
    const bytes = await source.read(tensor.start + start * width, tensor.start + end * width);
    if (bytes.length !== (end - start) * width) {
      throw new InputError(`${source.name}: tensor ${name}: the file has been cut short since it was opened`);
    }
    return bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  }

  return { tensors, metadata, read };
}

/** One tensor's stored bytes, in order, `pieceElements` at a time. */
export async function* readPieces(
  source: TensorSource,
  name: string,
  pieceElements = PIECE_ELEMENTS,
): AsyncGenerator<Uint8Array> {
  const count = elementCount(tensorNamed(source.tensors, name).shape);
  for (let start = 0; start < count; start += pieceElements) {
    yield await source.read(name, start, Math.min(count, start + pieceElements));
  }
}

/** Whether two tensors hold the same numbers, whatever types they are stored in. */
export async function isSameTensor(a: TensorSource, aName: string, b: TensorSource, bName: string): Promise<boolean> {
  const [first, second] = [a.tensors.get(aName), b.tensors.get(bName)];
  if (!first || !second || first.shape.join() !== second.shape.join()) return false;
  let start = 0;
  for await (const piece of readPieces(a, aName)) {
    const values = toFloat32(piece, first.dtype);
    const others = toFloat32(await b.read(bName, start, start + values.length), second.dtype);
    for (let i = 0; i < values.length; i++) if (values[i] !== others[i]) return false;
    start += values.length;
  }
  return true;
}

export async function haveSameValues(a: TensorSource, b: TensorSource): Promise<boolean> {
  for (const name of a.tensors.keys()) if (!(await isSameTensor(a, name, b, name))) return false;
  return a.tensors.size === b.tensors.size;
}

export async function readAll(source: TensorSource): Promise<HostTensors> {
  const tensors = new Map<string, HostTensor>();
  for (const [name, { dtype, shape }] of source.tensors) {
    tensors.set(name, { shape, data: toFloat32(await source.read(name), dtype) });
  }
  return tensors;
}

/** An f32 file whose tensors are asked for one at a time, as it is written. */
export function streamedSafetensorsFile(
  path: string,
  shapes: ReadonlyMap<string, readonly number[]>,
  piecesOf: (name: string) => AsyncIterable<Float32Array> | Iterable<Float32Array>,
  metadata: Metadata = {},
): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    // transformers 4 refuses a file whose metadata names no format.
    yield encodeHeader(shapes, { format: 'pt', ...metadata });
    for (const [name, shape] of shapes) {
      let written = 0;
      for await (const piece of piecesOf(name)) {
        written += piece.length;
        yield new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength);
      }
      if (written !== elementCount(shape)) {
        throw new Error(`${path}: ${name} has ${written} values for shape [${shape.join(', ')}]`);
      }
    }
  }
  return { path, chunks };
}

export function* piecesOfTensor({ data }: HostTensor): Generator<Float32Array> {
  for (let start = 0; start < data.length; start += PIECE_ELEMENTS) yield data.subarray(start, start + PIECE_ELEMENTS);
}

/** Its chunks are views of the tensors, not copies. */
export function safetensorsFile(path: string, tensors: HostTensors, metadata?: Metadata): OutputFile {
  const piecesOf = (name: string): Iterable<Float32Array> => piecesOfTensor(tensorNamed(tensors, name));
  return streamedSafetensorsFile(path, shapesOf(tensors), piecesOf, metadata);
}
