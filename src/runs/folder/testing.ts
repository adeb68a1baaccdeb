/**
 * What version 0.1.0 stored, as it wrote it. Never write these again with a later one.
 *
 * from-file/, from-preset/, from-table/   runs of its command line, with their inputs beside them. Each took three steps,
 *                                         and is as a kill before its last checkpoint leaves it. working_directory is "."
 * presets.json                            each of its presets, resolved
 * database.json                           every record of its app's IndexedDB in Chromium, with Blobs in base64
 */
import { readFileSync } from 'node:fs';
import { decoded, unzipped } from '../../base/testing.ts';

export const RELEASED_FILES = await unzipped(readFileSync(new URL('./fixtures/0.1.0.zip', import.meta.url)));

export function releasedJson<Contents>(path: string): Contents {
  const revive = (_key: string, value: { base64?: string } | null): unknown =>
    value?.base64 === undefined ? value : new Blob([Buffer.from(value.base64, 'base64')]);
  return JSON.parse(decoded(RELEASED_FILES[path]), revive) as Contents;
}
