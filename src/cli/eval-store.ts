/** An evaluation's finished rows on disk: a file for each key, and a line for each batch. */
import { createReadStream } from 'node:fs';
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { EvalStore, EvaluatedRow } from '../eval/types.ts';
import { makeFolder, statOf } from './folder.ts';

/** A key covers the version of its rows' format, so no file is ever read by a studio that did not write that format. */
export function folderStore(folder: string): EvalStore {
  const pathOf = (key: string): string => join(folder, `${key}.jsonl`);
  return {
    async rows(key) {
      const rows: EvaluatedRow[] = [];
      if (!(await statOf(pathOf(key)))) return rows;
      for await (const line of createInterface({ input: createReadStream(pathOf(key)) })) {
        // Two processes may have written the same batch.
        for (const row of batchIn(line)) if (row.index === rows.length) rows.push(row);
      }
      return rows;
    },
    async append(key, rows) {
      await makeFolder(folder);
      // The line break comes first, to close whatever a killed process left unfinished.
      await appendFile(pathOf(key), `\n${oneLine(rows)}`, { flush: true });
    },
    clear: (key) => rm(pathOf(key), { force: true }),
  };
}

/** Node's readline also breaks at the two Unicode separators, which JSON leaves as they are. */
function oneLine(rows: readonly EvaluatedRow[]): string {
  return JSON.stringify(rows).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}

/** A line that was cut short has no rows, and they are generated again. */
function batchIn(line: string): readonly EvaluatedRow[] {
  try {
    const batch: unknown = JSON.parse(line);
    return Array.isArray(batch) ? (batch as EvaluatedRow[]) : [];
  } catch {
    return [];
  }
}
