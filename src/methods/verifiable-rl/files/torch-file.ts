/** A file of `torch.save`: a zip of one pickle, and of the float32 storages that its tensors point into. */
import type { ByteSource } from '../../../base/bytes.ts';
import { InputError, messageOf } from '../../../base/errors.ts';
import { sum } from '../../../base/statistics.ts';
import { elementCount, toFloat32 } from '../../../model/dtypes.ts';
import { refuseImpostor } from '../../../model/file-contents.ts';
import type { HostTensor } from '../../../model/types.ts';
import { unpickle, type StoredTensor } from './pickle.ts';

export interface TorchFile {
  readonly contents: unknown;
  read(tensor: StoredTensor): HostTensor;
}

/** Of the file, of what it unpacks to, and of the tensors that are read from it. think-reason-learn's largest is 20 MB. */
const MOST_BYTES = 2 ** 29;
const MOST_PICKLE_BYTES = 2 ** 22;
const MOST_AXES = 8;

function isZip(start: Uint8Array): boolean {
  return start[0] === 0x50 && start[1] === 0x4b && start[2] === 3 && start[3] === 4;
}

const END_BYTES = 22;
const ZIP64_END_BYTES = 76;

/**
 * `torch.save` writes zip64's end records even where nothing needs them. zip.js then misplaces the directory if its first
 * entry is as long as they are, as in any file called pretrained_classifier.pt.
 */
function withoutZip64End(bytes: Uint8Array): Uint8Array {
  const at = bytes.length - END_BYTES - ZIP64_END_BYTES;
  if (String.fromCharCode(...bytes.subarray(at, at + 4)) !== 'PK\x06\x06') return bytes;
  return new Uint8Array(bytes).copyWithin(at, -END_BYTES).subarray(0, at + END_BYTES);
}

async function entriesIn(bytes: Uint8Array, name: string): Promise<Record<string, Uint8Array | undefined>> {
  const zip = await import('@zip.js/zip.js/lib/zip-core-custom.js');
  const damaged = (): InputError => new InputError(`${name}: the archive is damaged or cut short.`);
  const reader = new zip.ZipReader(new zip.Uint8ArrayReader(withoutZip64End(bytes)), { useWebWorkers: false });
  const files = (await reader.getEntries().catch(() => Promise.reject(damaged()))).filter((entry) => !entry.directory);
  if (sum(files.map((file) => Math.max(file.compressedSize, file.uncompressedSize))) > MOST_BYTES) {
    throw new InputError(`${name}: it unpacks to over ${MOST_BYTES / 2 ** 20} MiB.`);
  }
  const entries: Record<string, Uint8Array> = {};
  for (const file of files) {
    try {
      // PyTorch can be told to skip checksums, and then writes 0.
      entries[file.filename] = new Uint8Array(await file.arrayBuffer({ checkCrc32: file.crc32 !== 0 }));
    } catch (error) {
      if (messageOf(error) !== zip.ERR_INVALID_CRC32) throw damaged();
      throw new InputError(`${name}: the archive is damaged: the checksum of ${file.filename} is wrong.`);
    }
  }
  return entries;
}

export async function openTorchFile(source: ByteSource): Promise<TorchFile> {
  const { name, size } = source;
  if (size > MOST_BYTES) throw new InputError(`${name}: it is over ${MOST_BYTES / 2 ** 20} MiB.`);
  const bytes = await source.read(0, size);
  refuseImpostor(bytes, name);
  if (!isZip(bytes)) {
    throw new InputError(`${name}: this is not the zip that torch.save has written since PyTorch 1.6. Save it again.`);
  }
  const entries = await entriesIn(bytes, name);
  const path = Object.keys(entries).find((entry) => /^[^/]*\/data\.pkl$/.test(entry));
  if (!path) throw new InputError(`${name}: the zip has no data.pkl, so torch.save did not write it.`);
  const [folder, pickle] = [path.slice(0, -'data.pkl'.length), entries[path]!];
  if (pickle.length > MOST_PICKLE_BYTES) throw new InputError(`${name}: its pickle is too large for a checkpoint.`);
  if (new TextDecoder().decode(entries[`${folder}byteorder`]).startsWith('big')) {
    throw new InputError(`${name}: it was written on a big-endian machine. Load it in PyTorch and save it again.`);
  }

  let bytesRead = 0;
  function read({ storage, offset, shape, strides }: StoredTensor): HostTensor {
    const stored = entries[`${folder}data/${storage}`];
    const count = elementCount(shape);
    const last = shape.reduce((end, length, axis) => end + (length - 1) * strides[axis], offset);
    if (!stored || stored.length % 4 !== 0 || shape.length > MOST_AXES || (count > 0 && 4 * last >= stored.length)) {
      throw new InputError(`${name}: a tensor lies outside its storage, data/${storage}. The file is damaged.`);
    }
    if (!((bytesRead += 4 * count + stored.length) <= MOST_BYTES))
      throw new InputError(`${name}: its tensors are too large.`);
    const [values, data] = [toFloat32(stored, 'f32'), new Float32Array(count)];
    for (let index = 0; index < count; index++) {
      let at = offset;
      for (let axis = shape.length - 1, rest = index; axis >= 0; rest = Math.floor(rest / shape[axis--])) {
        at += (rest % shape[axis]) * strides[axis];
      }
      data[index] = values[at];
    }
    return { shape, data };
  }
  return { contents: unpickle(pickle, name), read };
}
