/** From a user's tables and settings to the cases and the config of a run. */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { quote } from '../../../data/table.ts';
import type { LabelledCases } from '../cases.ts';
import { checkSizes, type VerifiableRLConfig } from '../config.ts';
import type { ActionSupervisor } from '../supervisor.ts';
import type { CaseTable, TableSlot } from '../types.ts';
import { findColumn } from './cells.ts';
import { conformed, respelled } from './conform.ts';
import { originalsOf } from './copies.ts';
import { columnsOf, fitEncoder, labelledCasesIn, type Encoder } from './encoder.ts';
import { remembering, type Embed } from './encoding.ts';
import { chooseLabel, labelledRows, labelsOf } from './label.ts';
import { describingColumns, profileTable } from './profile.ts';
import { withPlainNumbers } from './read.ts';
import {
  checkAllRead,
  configFor,
  objectiveOf,
  resolveSettings,
  type Objective,
  type TableSettings,
} from './settings.ts';
import { slotsByDefault, slotsFor } from './slots-file.ts';
import { apartFrom, split } from './split.ts';

/** `copies` keeps a row's copies on its side. A stored run may have begun with `rows`: each alone, and read literally. */
type Parting = 'copies' | 'rows';

export interface RunInputs {
  readonly train: CaseTable;
  /** Without one, `held_out_share` of each class is held out of `train`. */
  readonly heldOut?: CaseTable;
  /** Without these, each column that is not flagged is a slot. */
  readonly slots?: readonly TableSlot[];
  readonly settings?: Partial<TableSettings>;
  readonly embed?: Embed;
  readonly supervisor?: ActionSupervisor;
}

export interface Prepared {
  readonly settings: TableSettings;
  readonly config: VerifiableRLConfig;
  readonly objective: Objective;
  readonly encoder: Encoder;
  readonly train: LabelledCases;
  readonly heldOut: LabelledCases;
  readonly heldOutTable: CaseTable;
  readonly parting: Parting;
  /** Of the slots and of both tables' cells. */
  readonly digest: string;
  readonly notices: readonly string[];
}

/** What a checkpoint says of how its run began. */
export interface Beginning {
  readonly slots: readonly TableSlot[];
  readonly parting: Parting;
}

function digestOf(slots: readonly TableSlot[], tables: readonly CaseTable[]): string {
  const hash = sha256.create().update(utf8ToBytes(JSON.stringify(slots)));
  for (const { columns, rows } of tables)
    for (const row of [columns, ...rows]) hash.update(utf8ToBytes(JSON.stringify(row)));
  return bytesToHex(hash.digest());
}

function asParted(table: CaseTable, parting: Parting): CaseTable {
  return parting === 'rows' && table.written ? { ...table, ...withPlainNumbers(table, true) } : table;
}

/** With `begun`, it repeats the choices of a stored run, and refuses nothing that the run began with. */
export async function prepare(inputs: RunInputs, begun?: Beginning): Promise<Prepared> {
  const settings = resolveSettings(inputs.settings);
  if (!begun) checkAllRead(settings, inputs.heldOut !== undefined);
  const parting = begun?.parting ?? 'copies';
  const given = asParted(inputs.train, parting);
  const label = chooseLabel(given, settings.label, settings.positive);
  const notices = [...(given.doubts?.values() ?? [])].map((doubt) => `${given.name}: ${doubt}`);
  if (settings.label === null || settings.positive === null) {
    notices.push(`Predicting whether ${quote(label.column)} is ${quote(label.positive)}.`);
  }
  const labelled = (table: CaseTable): CaseTable => {
    const kept = labelledRows(table, label);
    const dropped = table.rows.length - kept.rows.length;
    if (dropped > 0) notices.push(`${table.name}: ${dropped} of its rows have no label, and are left out.`);
    return kept;
  };
  const whole = labelled(given);
  const listed = inputs.heldOut && labelled(asParted(inputs.heldOut, parting));
  const columns = inputs.slots
    ? columnsOf(slotsFor(whole, label.column, inputs.slots))
    : describingColumns(whole, label.column);

  const sides = (): [train: CaseTable, heldOut: CaseTable] => {
    if (parting === 'rows') {
      const alone = whole.rows.map((_, row) => [row]);
      return listed ? [whole, listed] : split(whole, label, alone, settings);
    }
    if (listed) {
      const shared = columns.filter((column) => findColumn(listed, column) >= 0);
      return [apartFrom(listed, whole, label, shared, (text) => notices.push(text)), listed];
    }
    const groups = originalsOf(whole, columns).map(({ rows }) => rows);
    const copies = whole.rows.length - groups.length;
    if (copies > 0)
      notices.push(`${whole.name}: ${copies} of its rows are copies of others, and stay on their side of the split.`);
    return split(whole, label, groups, settings);
  };
  const [trainTable, heldOutSide] = sides();

  const profile = profileTable(trainTable, { label: label.column, positive: label.positive });
  const slots = slotsFor(trainTable, label.column, inputs.slots ?? begun?.slots ?? slotsByDefault(trainTable, profile));
  for (const { name, flag } of profile.columns) {
    if (!flag) continue;
    if (columnsOf(slots).includes(name))
      notices.push(`${quote(name)} is in a slot, but perhaps should not be. ${flag.reason}`);
    else if (!inputs.slots) notices.push(`${quote(name)} is left out. ${flag.reason}`);
  }
  const costs = slots.map(({ cost }) => cost);
  const config = configFor(settings, costs, labelsOf(trainTable, label));
  if (!begun) checkSizes(config, slots.length, trainTable.rows.length);

  const helpers = { embed: inputs.embed && remembering(inputs.embed), supervisor: inputs.supervisor };
  const encoder = await fitEncoder(trainTable, label, slots, helpers.embed);
  if (listed && !begun) notices.push(...conformed(listed, encoder).notices);
  const heldOutTable = respelled(heldOutSide, encoder);
  return {
    settings,
    config,
    objective: objectiveOf(settings),
    encoder,
    train: await labelledCasesIn(trainTable, encoder, helpers),
    heldOut: await labelledCasesIn(heldOutTable, encoder, helpers),
    heldOutTable,
    parting,
    digest: digestOf(slots, [trainTable, heldOutSide]),
    notices,
  };
}
