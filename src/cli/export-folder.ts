/**
 * Writes an export into a folder that may hold the user's own files, such that a try that failed or was killed never
 * stands in the way of the next. The files are written to a hidden folder there, and moved out once all are whole.
 */
import { existsSync } from 'node:fs';
import { readFile, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { textFile, type OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { ADAPTER_CONFIG_FILE } from '../model/adapter.ts';
import { exportFiles, type ExportRequest } from '../runs/export/export.ts';
import { MODEL_CARD_FILE } from '../runs/export/model-card.ts';
import type { Host } from '../runs/host.ts';
import { lockFolder } from './folder-lock.ts';
import { namesIn, writeFiles } from './folder.ts';

/** The card's name in a folder that has a README of the user's. */
export const OTHER_CARD_FILE = 'MODEL_CARD.md';

const STAGE = '.rollout-export';
/** Written last. Of the names in it, those that have left the stage are half an export. */
const NAMES_FILE = '.names';

/** Also the other format's: transformers would apply an adapter again to the merged model beside it. */
const MODEL_MARKS = ['config.json', ADAPTER_CONFIG_FILE];

async function clearStage(output: string): Promise<void> {
  const stage = join(output, STAGE);
  const staged = await namesIn(stage);
  const listed = staged.includes(NAMES_FILE) ? (await readFile(join(stage, NAMES_FILE), 'utf8')).split('\n') : [];
  const moved = (await namesIn(output)).filter((name) => listed.includes(name) && !staged.includes(name));
  for (const name of moved) await rm(join(output, name), { recursive: true });
  await rm(join(stage, NAMES_FILE), { force: true });
  await rm(stage, { recursive: true, force: true });
}

/**
 * `filesOf` is called when the folder holds only what is the user's.
 * @public for its test, which calls it in a process that is killed.
 */
export async function writeExport(output: string, filesOf: () => Promise<OutputFile[]>): Promise<void> {
  let lock = (await namesIn(output)).includes(STAGE) ? await lockFolder(output) : undefined;
  try {
    if (lock) await clearStage(output);
    const files = await filesOf();
    lock ??= await lockFolder(output);
    await moveIn(output, files);
  } finally {
    await lock?.release();
  }
}

async function moveIn(output: string, files: readonly OutputFile[]): Promise<void> {
  const names = [...new Set(files.map(({ path }) => path.split('/')[0]))];
  const present = await namesIn(output);
  const clash = [...MODEL_MARKS, ...names].find((name) => present.includes(name));
  if (clash) throw new InputError(`${output}: the folder already has ${clash}. Remove it, or choose another --output.`);

  const stage = join(output, STAGE);
  // The config goes last, so that no loader takes half an export for a model.
  names.sort((a, b) => Number(MODEL_MARKS.includes(a)) - Number(MODEL_MARKS.includes(b)));
  try {
    await writeFiles(stage, [...files, textFile(NAMES_FILE, names.join('\n'))]);
    for (const name of names) await rename(join(stage, name), join(output, name));
    await rm(join(stage, NAMES_FILE));
  } finally {
    await clearStage(output);
  }
}

export function exportModel(host: Host, request: ExportRequest & { readonly output: string }): Promise<void> {
  return writeExport(request.output, () => {
    // The user's own README is neither replaced nor a reason to refuse the folder.
    const cardName = existsSync(join(request.output, MODEL_CARD_FILE)) ? OTHER_CARD_FILE : undefined;
    const pathOf = (model: string): string | undefined => (existsSync(model) ? resolve(model) : undefined);
    return exportFiles(host, { ...request, cardName, pathOf });
  });
}
