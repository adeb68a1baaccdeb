import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { scan, type Row } from '../../src/data/dataset.ts';
import { generatedSplits } from '../../src/tasks/starters/generated.ts';
import { test } from './test.ts';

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
