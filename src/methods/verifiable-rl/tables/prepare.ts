/** From a user's tables and settings to the cases and the config of a run. */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { quote } from '../../../data/table.ts';
import type { LabelledCases } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { DataError } from '../errors.ts';
import { indices } from '../masks.ts';
import { stream } from '../streams.ts';
import type { ActionSupervisor } from '../supervisor.ts';
import type { CaseTable, Label, TableSlot } from '../types.ts';
import { someRows } from './cells.ts';
import { fitEncoder, labelledCasesIn, type Encoder } from './encoder.ts';
import { remembering, type Embed } from './encoding.ts';
import { chooseLabel, labelledRows, labelsOf } from './label.ts';
import { configFor, objectiveOf, type Objective } from './objective.ts';
import { profileTable } from './profile.ts';
import { resolveSettings, type TableSettings } from './settings.ts';
import { defaultSlots, slotsFor } from './slots-file.ts';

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
  /** Of the slots and of both tables' cells. */
  readonly digest: string;
  readonly notices: readonly string[];
}

function split(table: CaseTable, label: Label, { seed, held_out_share: share }: TableSettings): [CaseTable, CaseTable] {
  const labels = labelsOf(table, label);
  const held = new Set(
    [0, 1].flatMap((wanted) => {
      const rows = indices(labels.length).filter((row) => labels[row] === wanted);
      if (rows.length < 2) {
        const value = quote(wanted ? label.positive : label.negative);
        throw new DataError(`${table.name}: only one row has ${value}, so it cannot be both learned and held out.`);
      }
      const count = Math.min(Math.max(1, Math.round(share * rows.length)), rows.length - 1);
      return stream(seed, 'split', wanted).shuffled(rows).slice(0, count);
    }),
  );
  const part = (isHeld: boolean): CaseTable =>
    someRows(
      table,
      indices(labels.length).filter((row) => held.has(row) === isHeld),
    );
  return [part(false), part(true)];
}

function digestOf(slots: readonly TableSlot[], tables: readonly CaseTable[]): string {
  const hash = sha256.create().update(utf8ToBytes(JSON.stringify(slots)));
  for (const { columns, rows } of tables)
    for (const row of [columns, ...rows]) hash.update(utf8ToBytes(JSON.stringify(row)));
  return bytesToHex(hash.digest());
}

/** Tables of a few coded columns repeat rows by chance, so it takes most of them to count. */
function overlapNotice(train: CaseTable, heldOut: CaseTable): string[] {
  const known = new Set(train.rows.map((row) => JSON.stringify(row)));
  const shared = heldOut.rows.filter((row) => known.has(JSON.stringify(row))).length;
  const text = `${heldOut.name}: ${shared} of ${heldOut.rows.length} held-out rows are also training rows, which may flatter their scores.`;
  return shared > heldOut.rows.length / 2 ? [text] : [];
}

export async function prepare(inputs: RunInputs): Promise<Prepared> {
  const settings = resolveSettings(inputs.settings);
  const label = chooseLabel(inputs.train, settings.label, settings.positive);
  const notices: string[] = [];
  if (settings.label === null || settings.positive === null) {
    notices.push(`Predicting whether ${quote(label.column)} is ${quote(label.positive)}.`);
  }
  const labelled = (table: CaseTable): CaseTable => {
    const kept = labelledRows(table, label);
    const dropped = table.rows.length - kept.rows.length;
    if (dropped > 0) notices.push(`${table.name}: ${dropped} of its rows have no label, and are left out.`);
    return kept;
  };
  const whole = labelled(inputs.train);
  const [trainTable, heldOutTable] = inputs.heldOut ? [whole, labelled(inputs.heldOut)] : split(whole, label, settings);
  if (inputs.heldOut) notices.push(...overlapNotice(trainTable, heldOutTable));

  const profile = profileTable(trainTable, { label: label.column, positive: label.positive });
  const slots = slotsFor(trainTable, label.column, inputs.slots ?? defaultSlots(profile));
  for (const { name, flag } of profile.columns) {
    const isUsed = slots.some(({ columns }) => columns.includes(name));
    if (flag && !inputs.slots) notices.push(`${quote(name)} is left out. ${flag.reason}`);
    else if (flag && isUsed) notices.push(`${quote(name)} is in a slot, but perhaps should not be. ${flag.reason}`);
  }
  const config = configFor(
    settings,
    slots.map(({ cost }) => cost),
    labelsOf(trainTable, label),
  );

  const helpers = { embed: inputs.embed && remembering(inputs.embed), supervisor: inputs.supervisor };
  const encoder = await fitEncoder(trainTable, label, slots, helpers.embed);
  return {
    settings,
    config,
    objective: objectiveOf(settings),
    encoder,
    train: await labelledCasesIn(trainTable, encoder, helpers),
    heldOut: await labelledCasesIn(heldOutTable, encoder, helpers),
    heldOutTable,
    digest: digestOf(slots, [trainTable, heldOutTable]),
    notices,
  };
}
