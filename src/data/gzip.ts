/** Unpacks gzip. It is loaded when first needed, since the page reads small text files too. */
import { Gunzip } from 'fflate';
import { crc32, type ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { MAX_GZIP_RATIO } from './limits.ts';

/** A small file may well unpack to many times its size. */
const LEAST_COUNTED_BYTES = 2 ** 16;
const TRAILER_BYTES = 8;

interface GzipMember {
  readonly end: number;
  readonly crc: number;
  readonly length: number;
}

/** Each member of a gzip file ends with the checksum and the length of what it unpacks to. */
async function checkMember(source: ByteSource, { end, crc, length }: GzipMember): Promise<void> {
  const trailer = await source.read(Math.max(0, end - TRAILER_BYTES), end);
  const wordAt = (at: number): number => new DataView(trailer.buffer, trailer.byteOffset).getUint32(at, true);
  if (trailer.length < TRAILER_BYTES || wordAt(0) !== crc || wordAt(4) !== length % 2 ** 32) {
    throw new InputError(`${source.name}: the gzip file is damaged or cut short: its checksum is wrong.`);
  }
}

/** A browser's DecompressionStream checks the sum, but refuses the several members that `cat` and `bgzip` write. zip.js reads no gzip. */
export async function* gunzipped(source: ByteSource, pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const ended: GzipMember[] = [];
  let [crc, length] = [0, 0];
  const gunzip = new Gunzip((bytes) => {
    ready.push(bytes);
    [crc, length] = [crc32(bytes, crc), length + bytes.length];
  });
  const endMember = (end: number): void => {
    ended.push({ end, crc, length });
    crc = length = 0;
  };
  gunzip.onmember = endMember;
  let packed = 0;
  let unpacked = 0;
  for await (const piece of pieces) {
    packed += piece.length;
    try {
      gunzip.push(piece, packed === source.size);
    } catch {
      throw new InputError(`${source.name}: the gzip file is damaged or cut short.`);
    }
    if (packed === source.size) endMember(packed);
    for (const member of ended.splice(0)) await checkMember(source, member);
    for (const bytes of ready.splice(0)) {
      unpacked += bytes.length;
      if (unpacked > MAX_GZIP_RATIO * Math.max(packed, LEAST_COUNTED_BYTES)) {
        throw new InputError(`${source.name}: unpacks to over ${MAX_GZIP_RATIO} times its size, which data does not.`);
      }
      if (bytes.length > 0) yield bytes;
    }
  }
}
