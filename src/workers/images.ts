/** Images in a browser: finding one by its id, and what the encoder is lent. */
import type { SightAids } from '../model/vision/sight.ts';
import { featureCache, findImage } from '../storage/datasets.ts';
import { isScanId, scanImage } from '../tasks/starters/scans.ts';
import type { LazyDatabase } from './database.ts';

/** Undefined if no data set in this browser has it. */
export async function imageById(id: string, database: LazyDatabase): Promise<Uint8Array | undefined> {
  return isScanId(id) ? scanImage(id) : findImage(await database(), id);
}

export function sightAids(database: LazyDatabase): SightAids {
  return { cache: featureCache(database) };
}
