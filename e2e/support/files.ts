/** Files and model folders on disk, for a test to drop. */
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipped } from '../../src/base/testing.ts';
import { scan, type Row } from '../../src/data/dataset.ts';
import { generatedSplits } from '../../src/tasks/starters/generated.ts';
import { repoPath, test } from './test.ts';

/** Writes a file into the test's own folder, and gives its path. */
export function scratchFile(name: string, contents: string | Uint8Array): string {
  const path = test.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
  return path;
}

/** Rows that the starter can read. */
export async function clinicRows(count: number): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const { problem, answers } of scan(generatedSplits('starter', count).heldOut))
    rows.push({ problem, answers });
  return rows;
}

export function jsonLines(rows: readonly object[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

export const STARTER = repoPath('public/starter');
export const STARTER_RUN = repoPath('e2e/fixtures/starter-run.zip');

/** By file name. Each is given the file as text of one character a byte. */
type Edits = Readonly<Record<string, (text: string) => string>>;

function edited(folder: string, edits: Edits): string {
  for (const [name, edit] of Object.entries(edits)) {
    writeFileSync(join(folder, name), edit(readFileSync(join(folder, name), 'latin1')), 'latin1');
  }
  return folder;
}

/** A copy of the starter. */
export function modelFolder(name: string, edits: Edits = {}): string {
  const folder = test.info().outputPath(name);
  cpSync(STARTER, folder, { recursive: true });
  return edited(folder, edits);
}

/** A copy of the final adapter of `STARTER_RUN`. */
export async function adapterFolder(name: string, edits: Edits = {}): Promise<string> {
  const prefix = 'starter-run/final/';
  const files = Object.entries(await unzipped(readFileSync(STARTER_RUN))).filter(([path]) => path.startsWith(prefix));
  for (const [path, bytes] of files) scratchFile(`${name}/${path.slice(prefix.length)}`, bytes);
  return edited(test.info().outputPath(name), edits);
}
