/** Looking at tables before a run: what a dropped file could be, and what the Train form's table holds. */
import { blobSource } from '../../../../base/bytes.ts';
import { InputError, orNothing } from '../../../../base/errors.ts';
import { Columns, recognise, sampleOf, shownCell } from '../../../../data/layouts.ts';
import { openTable } from '../../../../data/open-table.ts';
import { slotsOf, tableNamed } from '../../../../methods/verifiable-rl/studio/inputs.ts';
import { columnIndex } from '../../../../methods/verifiable-rl/tables/cells.ts';
import { profileTable } from '../../../../methods/verifiable-rl/tables/profile.ts';
import { readCaseTable } from '../../../../methods/verifiable-rl/tables/read.ts';
import { defaultSlots, readSlotsFile } from '../../../../methods/verifiable-rl/tables/slots-file.ts';
import { openStoredTable, storeTable } from '../../../../storage/tables.ts';
import { withDatabase } from '../../../../workers/database.ts';
import { serve } from '../../../../workers/serve.ts';
import type { TableChoice, TableSniff, TableView, TableWorker } from './connect.ts';

/** With fewer there is no order of slots to learn. */
const FEWEST_SLOTS = 2;
const FEWEST_ROWS = 20;

async function sniffTable(file: File): Promise<TableSniff> {
  try {
    const records = (await sampleOf(await openTable(blobSource(file.name, file)))).filter(({ fault }) => !fault);
    const columns = Object.keys(records.at(0)?.fields ?? {});
    const rows = records.map(({ fields }) => columns.map((column) => shownCell(fields[column])));
    const profile = rows.length >= FEWEST_ROWS ? profileTable({ name: file.name, columns, rows }) : undefined;
    const isTable = profile?.label !== undefined && defaultSlots(profile).length >= FEWEST_SLOTS;
    return {
      isQuestions: recognise(new Columns(records.map(({ fields }) => fields))).name !== undefined,
      isTable,
      columns,
    };
  } catch (error) {
    if (error instanceof InputError) return { isQuestions: false, isTable: false, columns: [] };
    throw error;
  }
}

async function addTable(file: File): Promise<string> {
  await readCaseTable(blobSource(file.name, file));
  return withDatabase((database) => storeTable(database, file));
}

async function viewTable(config: TableChoice): Promise<TableView> {
  const table = await tableNamed(config.dataset_name, (name) =>
    withDatabase((database) => openStoredTable(database, name)),
  );
  const profile = profileTable(table, { label: config.vrl_label, positive: config.vrl_positive });
  const slots = slotsOf(config) ?? defaultSlots(profile);
  const isStray = (column: string): boolean => orNothing(() => columnIndex(table, column)) === undefined;
  return { ...profile, slots, strays: slots.flatMap(({ columns }) => columns.filter(isStray)) };
}

serve<TableWorker>({
  sniffTable,
  addTable,
  viewTable,
  readSlots: (file) => readSlotsFile(blobSource(file.name, file)),
});
