/** The studio worker's calls about tables. */
import { listTables } from '../../storage/tables.ts';
import { withDatabase } from '../database.ts';
import type { TableChoice } from './protocol.ts';

export const tablesApi = {
  tables: () => withDatabase(listTables),
  sniffTable: async (file: File) => (await import('./reading.ts')).sniffTable(file),
  addTable: async (file: File) => (await import('./reading.ts')).addTable(file),
  readSlots: async (file: File) => (await import('./reading.ts')).readSlots(file),
  viewTable: async (config: TableChoice) => (await import('./reading.ts')).viewTable(config),
};
