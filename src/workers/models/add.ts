/** Checks a folder that the user gave, and copies into IndexedDB the files that the studio reads from it. */
import { z } from 'zod';
import { InputError, messageOf } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { sum } from '../../base/statistics.ts';
import { ADAPTER_CONFIG_FILE, declaredBase, openAdapter } from '../../model/adapter.ts';
import { readJson, requireFile } from '../../model/file-contents.ts';
import { isHubId } from '../../model/hub.ts';
import { openModel } from '../../model/pretrained.ts';
import { TOKENIZER_FILES } from '../../model/tokenizer.ts';
import type { ModelFiles } from '../../model/types.ts';
import { readTrainedWith, TRAINED_WITH_FILE, trainedWithFile } from '../../runs/folder/trained-with.ts';
import { applyAdapter, namesForBase } from '../../runs/open-model.ts';
import type { Database } from '../../storage/database.ts';
import { blobFile, blobFolder, gathered, openFolder, storeFolder, watched } from '../../storage/files.ts';
import type { AddOutcome, ModelFolder } from './protocol.ts';
import { localFiles, modelFiles, type ModelAccess } from './sources.ts';
import { cachedModelSummary } from './summary.ts';

const PIECE_BYTES = 2 ** 24;
const LONGEST_NAME = 80;

type Blobs = ReadonlyMap<string, Blob>;

interface AddOptions {
  /** An adapter's base, as the user chose it. */
  readonly base?: string;
  readonly onProgress: (fraction: number) => void;
  readonly signal: AbortSignal;
}

async function isOnHand(name: string, access: ModelAccess): Promise<boolean> {
  return (await cachedModelSummary(name, access))?.downloadBytes === 0;
}

/** A base that is still on the Hub is not downloaded for this. It is checked when the adapter is first used. */
async function checkAgainst(base: string, adapter: ModelFiles, access: ModelAccess): Promise<void> {
  if (!(await localFiles(base, access)) && !(await isOnHand(base, access))) return;
  await applyAdapter(adapter, await openModel(await modelFiles(base, { ...access, cachedOnly: true })));
}

async function bindBase(
  adapter: ModelFiles,
  declared: string,
  chosen: string | undefined,
  access: ModelAccess,
): Promise<string | AddOutcome> {
  let base = chosen;
  for (const name of namesForBase(declared)) base ??= (await isOnHand(name, access)) ? name : undefined;
  const question = { kind: 'needs-base', declared, suggested: chosen ?? (isHubId(declared) ? declared : '') } as const;
  if (base === undefined) return question;
  try {
    await checkAgainst(base, adapter, access);
    return base;
  } catch (error) {
    if (error instanceof InputError)
      return { ...question, fault: `It cannot be used with ${base}.\n${messageOf(error)}` };
    throw error;
  }
}

async function sameBytes(a: Blob, b: Blob, signal: AbortSignal): Promise<boolean> {
  for (let start = 0; start < a.size; start += PIECE_BYTES) {
    signal.throwIfAborted();
    const pieces = [a, b].map((blob) => blob.slice(start, start + PIECE_BYTES).arrayBuffer());
    const [first, second] = await Promise.all(pieces);
    if (indexedDB.cmp(first, second) !== 0) return false;
  }
  return true;
}

async function sameFiles(a: Blobs, b: Blobs, signal: AbortSignal): Promise<boolean> {
  if (a.size !== b.size || [...a].some(([path, { size }]) => b.get(path)?.size !== size)) return false;
  for (const [path, blob] of a) if (!(await sameBytes(blob, b.get(path) ?? blob, signal))) return false;
  return true;
}

/** Runs and adapters find their base by its name, so a name is never given to other weights. */
async function placeFor(
  database: Database,
  wanted: string,
  blobs: Blobs,
  signal: AbortSignal,
): Promise<{ name: string; wasThere: boolean }> {
  const stem =
    wanted
      .replace(/[/\\\p{Cc}]+/gu, '-')
      .slice(0, LONGEST_NAME)
      .trim() || 'model';
  for (let number = isStarterModel(stem) ? 2 : 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    const present = await openFolder(database, name);
    if (!present || (await sameFiles(blobs, present.blobs, signal))) return { name, wasThere: !!present };
  }
}

function copy(database: Database, name: string, blobs: Blobs, { onProgress, signal }: AddOptions): Promise<unknown> {
  const files = [...blobs].map(([path, blob]) => blobFile(path, blob));
  const report = (fraction: number): void => {
    signal.throwIfAborted();
    onProgress(fraction);
  };
  return storeFolder(database, name, watched(files, report), sum(files.map(({ size }) => size)));
}

export async function addModel(folder: ModelFolder, access: ModelAccess, options: AddOptions): Promise<AddOutcome> {
  const given = blobFolder(folder.name, folder.files);
  // What the checks open is what is kept, so a second copy of the weights or an optimiser's state takes no room.
  const kept = new Map<string, Blob>();
  const files: ModelFiles = {
    name: folder.name,
    open(path) {
      const blob = folder.files.get(path);
      if (blob) kept.set(path, blob);
      return given.open(path);
    },
  };

  const declared = await declaredBase(files);
  await (declared ? openAdapter(files) : openModel(files));
  for (const path of TOKENIZER_FILES) await files.open(path);
  const trainedWith = await readTrainedWith(given);
  if (trainedWith) kept.set(TRAINED_WITH_FILE, await gathered(trainedWithFile(trainedWith).chunks()));

  const base = declared && (await bindBase(given, declared.name, options.base?.trim(), access));
  if (typeof base === 'object') return base;
  if (base !== undefined) {
    const config = await readJson(await requireFile(given, ADAPTER_CONFIG_FILE), z.looseObject({}));
    // The revision belongs to the base that it names.
    const revision = base === declared?.name ? config.revision : undefined;
    kept.set(ADAPTER_CONFIG_FILE, new Blob([JSON.stringify({ ...config, base_model_name_or_path: base, revision })]));
  }

  const database = await access.database();
  // Another tab could pick the same free name.
  return navigator.locks.request('rollout-studio:adding-model', { signal: options.signal }, async () => {
    const place = await placeFor(database, folder.name, kept, options.signal);
    if (!place.wasThere) await copy(database, place.name, kept, options);
    return { kind: 'added', ...place, base } as const;
  });
}
