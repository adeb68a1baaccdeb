/** Reads and writes safetensors files a piece at a time, so that a model is never whole in memory. */
import type { ByteSource, OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { BYTES_PER_ELEMENT, elementCount, toFloat32 } from './dtypes.ts';
import { SIGNATURE_BYTES } from './file-contents.ts';
import { checkFileSize, dataStartOf, encodeHeader, parseHeader } from './safetensors-header.ts';
import type { HostTensor, HostTensors, TensorSource } from './types.ts';

type Metadata = Readonly<Record<string, string>>;

export interface Safetensors extends TensorSource {
  readonly metadata: Metadata;
}

/** The most elements that are read at once: 16 MiB as f32. */
export const PIECE_ELEMENTS = 2 ** 22;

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
  return streamedSafetensorsFile(
    path,
    shapesOf(tensors),
    (name) => piecesOfTensor(tensorNamed(tensors, name)),
    metadata,
  );
}
