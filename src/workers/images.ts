import { findImage } from '../storage/datasets.ts';
import { isScanId, scanImage } from '../tasks/starters/scans.ts';
import type { LazyDatabase } from './database.ts';

/** Undefined if no data set in this browser has it. */
export async function imageById(id: string, database: LazyDatabase): Promise<Uint8Array | undefined> {
  return isScanId(id) ? scanImage(id) : findImage(await database(), id);
}
