/** A row's images: bytes in a Parquet file, data URLs, or the paths of files that came with the table. */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { imageFault } from '../base/image-file.ts';
import type { Columns } from './layouts.ts';
import { MAX_IMAGES } from './limits.ts';
import { parseWritten } from './literals.ts';
import { isEmpty, valueAt } from './paths.ts';
import { isList, isObject, quote, RowFault, type Fields } from './table.ts';

/** In order of precedence. `file_name` is that of Hugging Face's image folders. */
const IMAGE_COLUMNS = ['images', 'image', 'image_path', 'image_file', 'file_name', 'filename', 'img'];
const DATA_URL = /^data:[^,]*;base64,/;
const CELLS_TRIED = 20;

/** Given by a caller that wants images. Without it they are passed over. */
export interface ImageAccess {
  /** A file by its path from the table's folder. Undefined if there is none. */
  readonly open?: (path: string) => Promise<Uint8Array | undefined>;
  /** Hears of each image, as often as a row has it. */
  readonly keep?: (id: string, bytes: Uint8Array) => Promise<void> | void;
}

export function imageId(bytes: Uint8Array): string {
  return bytesToHex(sha256(bytes));
}

/** Each is bytes, a data URL or a path. */
function itemsOf(cell: unknown): unknown[] {
  const value = typeof cell === 'string' && cell.trimStart().startsWith('[') ? (parseWritten(cell) ?? cell) : cell;
  return (isList(value) ? value : [value])
    .filter((item) => !isEmpty(item))
    .map((item) => (isObject(item) && !(item instanceof Uint8Array) ? (item.bytes ?? item.path ?? item.image) : item));
}

async function bytesOf(item: unknown, { open }: ImageAccess): Promise<Uint8Array | undefined> {
  if (item instanceof Uint8Array) return item;
  if (typeof item !== 'string') return undefined;
  if (!DATA_URL.test(item)) return open?.(item.trim().replaceAll('\\', '/'));
  try {
    return Uint8Array.from(atob(item.replace(DATA_URL, '')), (character) => character.charCodeAt(0));
  } catch {
    return new Uint8Array();
  }
}

/** The first usual column that really leads to images. One of addresses, or of files that did not come, does not. */
export async function findImageColumn(columns: Columns, access: ImageAccess): Promise<string | undefined> {
  for (const name of IMAGE_COLUMNS) {
    for (const item of columns.filledCells(name).slice(0, CELLS_TRIED).flatMap(itemsOf)) {
      if (await bytesOf(item, access)) return name;
    }
  }
  return undefined;
}

/** The ids of the record's images, each of which has been kept. Throws a RowFault. */
export async function imagesOf(fields: Fields, column: string, access: ImageAccess): Promise<string[]> {
  const items = itemsOf(valueAt(fields, column));
  if (items.length > MAX_IMAGES) throw new RowFault(`${quote(column)} has more than ${MAX_IMAGES} images.`);
  const ids: string[] = [];
  for (const item of items) {
    const what =
      typeof item === 'string' && !DATA_URL.test(item) ? `the image ${quote(item)}` : `an image in ${quote(column)}`;
    const bytes = await bytesOf(item, access);
    if (!bytes) throw new RowFault(`${what} is not among the files in the table's folder.`);
    const fault = imageFault(bytes);
    if (fault) throw new RowFault(`${what} ${fault}.`);
    ids.push(imageId(bytes));
    await access.keep?.(ids[ids.length - 1], bytes);
  }
  return ids;
}
