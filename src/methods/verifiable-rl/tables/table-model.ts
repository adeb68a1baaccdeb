/** A trained model together with how it reads a table, so that it takes cells and not features. */
import type { OutputFile } from '../../../base/bytes.ts';
import { csvText } from '../../../base/csv.ts';
import { InputError } from '../../../base/errors.ts';
import { indices } from '../../../base/lists.ts';
import { neededFile, readVersioned, versionedFile } from '../../../model/file-contents.ts';
import type { ModelFiles } from '../../../model/types.ts';
import { costOf, maskOf, type Cases } from '../cases.ts';
import { loadCompute } from '../compute.ts';
import type { Device } from '../compute/device.ts';
import { DataError } from '../errors.ts';
import { META_FILE, readSavedModel, savedModelFiles, type SavedModel } from '../files/saved-model.ts';
import type { ActionSupervisor } from '../supervisor.ts';
import type {
  CaseTable,
  DeviceChoice,
  ModelSummary,
  NextStep,
  QueryResult,
  StepThrough,
  TableEvaluation,
} from '../types.ts';
import { resultOf } from '../walk.ts';
import { cellsOf, findColumn, someRows } from './cells.ts';
import { conformed, respelled } from './conform.ts';
import { areRecorded } from './copies.ts';
import {
  casesIn,
  columnsOf,
  encoderSchema,
  labelledCasesIn,
  layoutFor,
  tableSlotsOf,
  type Encoder,
} from './encoder.ts';
import { questionFor, type Embed } from './encoding.ts';
import { evaluationOf } from './evaluation.ts';
import { labelledRows } from './label.ts';
import { withPlainNumbers } from './read.ts';
import { errorCostsOf } from './settings.ts';

export interface TableModelOptions {
  /** Needed for a text column, and must be the one that the model was trained with. */
  readonly embed?: Embed;
  readonly supervisor?: ActionSupervisor;
  readonly device?: DeviceChoice;
}

export const TABLE_FILE = 'table.json';
const TABLE_VERSION = 1;

export async function readEncoder(files: ModelFiles): Promise<Encoder> {
  return readVersioned(await neededFile(files, TABLE_FILE), TABLE_VERSION, encoderSchema);
}

export class TableModel {
  /** Get one from `load`, or from a run. */
  constructor(
    private readonly saved: SavedModel,
    private readonly encoder: Encoder,
    private readonly options: TableModelOptions,
    private opened?: Device,
  ) {}

  /** Reads what `save` wrote, or a run's checkpoint. */
  static async load(files: ModelFiles, options: TableModelOptions = {}): Promise<TableModel> {
    const encoder = await readEncoder(files);
    const saved = await readSavedModel(files);
    if (JSON.stringify(layoutFor(encoder)) !== JSON.stringify(saved.fitted.layout)) {
      throw new InputError(`${files.name}: the slots of ${TABLE_FILE} are not those of ${META_FILE}.`);
    }
    return new TableModel(saved, encoder, options);
  }

  get summary(): ModelSummary {
    const { config } = this.saved.fitted;
    const { label } = this.encoder;
    return { label, slots: tableSlotsOf(this.encoder), threshold: config.predict_threshold, ...errorCostsOf(config) };
  }

  get needsEmbedding(): boolean {
    return this.encoder.slots.some(({ encodings }) => encodings.some(({ kind }) => kind === 'text'));
  }

  /** A folder that `VerifiableRL.load` reads too. */
  save(): OutputFile[] {
    return [...savedModelFiles(this.saved), versionedFile(TABLE_FILE, TABLE_VERSION, this.encoder)];
  }

  /** What is assumed in reading the table, as sentences. It throws if a column cannot be what it was in training. */
  noticesOn(table: CaseTable): string[] {
    const trained = this.wereTrainedOn(table)?.filter(Boolean).length;
    const known = `${table.name}: the model was trained on ${trained} of these ${table.rows.length} rows, which flatters its scores.`;
    return [...conformed(table, this.encoder).notices, ...(trained ? [known] : [])];
  }

  /** For each row, whether a training row had the same cells in the slots. Undefined if the model keeps no record. */
  wereTrainedOn(table: CaseTable): boolean[] | undefined {
    const { encoder } = this;
    if (!encoder.training_rows) return undefined;
    return areRecorded(encoder.training_rows, respelled(table, encoder), columnsOf(tableSlotsOf(encoder)));
  }

  /** A result for each row. The table needs the slots' columns, in any order, and no label. */
  async score(table: CaseTable): Promise<QueryResult[]> {
    return this.resultsFor(await casesIn(conformed(table, this.encoder).table, this.encoder, this.options));
  }

  /** The table with each row's probability, prediction, path and cost. `results` saves scoring it again. */
  async scoreAsCsv(table: CaseTable, results?: readonly QueryResult[]): Promise<string> {
    const { label } = this.encoder;
    const unused = (name: string): string => (findColumn(table, name) < 0 ? name : unused(`model_${name}`));
    const place = (column: number): number => table.header?.indexOf(table.columns[column]) ?? column;
    const order = indices(table.columns.length).sort((a, b) => place(a) - place(b));
    const rows = (results ?? (await this.score(table))).map(({ probability, prediction, decisionPath, cost }, row) => [
      ...order.map((column) => (table.written ?? table.rows)[row][column] ?? ''),
      Number(probability.toPrecision(6)),
      prediction === 1 ? label.positive : label.negative,
      decisionPath.join(' > '),
      Number(cost.toPrecision(12)),
    ]);
    const added = ['probability', 'prediction', 'path', 'cost'].map(unused);
    const columns = [...order.map((column) => table.columns[column]), ...added];
    return csvText({ columns, rows }, { keepsSigns: true });
  }

  /** Of `rows`, or else of all. Rows with no label are left out, and a path's `example` counts only the others. */
  async evaluate(table: CaseTable, rows = indices(table.rows.length)): Promise<TableEvaluation> {
    const { encoder } = this;
    const chosen = someRows(conformed(table, encoder).table, rows);
    const cases = await labelledCasesIn(labelledRows(chosen, encoder.label), encoder, this.options);
    return evaluationOf(await this.resultsFor(cases), cases.labels, encoder.label, this.saved.fitted);
  }

  /** One row's path, with the probability after each reveal. */
  async stepThrough(table: CaseTable, row: number): Promise<StepThrough> {
    if (!(row in table.rows)) throw new DataError(`${table.name}: there is no row ${row + 1}.`);
    const { fitted } = this.saved;
    const one = someRows(respelled(table, this.encoder), [row]);
    const cases = await casesIn(one, this.encoder, this.options);
    const [result] = await this.resultsFor(cases);
    const used = result.slotsUsed.map((name) => fitted.layout.names.indexOf(name));
    const states = indices(used.length + 1).map((count) => ({ row: 0, mask: maskOf(used.slice(0, count)) }));
    const [prior, ...after] = await (await loadCompute()).classify(await this.open(), fitted, cases, states);
    const slots = tableSlotsOf(this.encoder);
    const reveals = used.map((slot, index) => ({
      slot: slots[slot].name,
      cells: slots[slot].columns.map((column) => ({ column, value: cellsOf(one, column)[0] })),
      probability: after[index],
      costSoFar: costOf(states[index + 1].mask, fitted.layout.costs),
    }));
    return { ...result, prior, reveals };
  }

  /** What to ask next. A slot is revealed once each of its columns has an answer, which may be empty. */
  async next(answers: Readonly<Record<string, string>>): Promise<NextStep> {
    const { encoder, options } = this;
    const { fitted, randomState } = this.saved;
    const slots = tableSlotsOf(encoder);
    const isAnswered = (column: string): boolean => Object.hasOwn(answers, column);
    const queries = indices(slots.length).filter((slot) => slots[slot].columns.every(isAnswered));
    const columns = columnsOf(slots);
    const cells = columns.map((column) => (isAnswered(column) ? answers[column] : ''));
    const typed = { name: 'The answers', columns, written: [cells], places: ['as typed'] };
    const cases = await casesIn(conformed({ ...typed, ...withPlainNumbers(typed) }, encoder).table, encoder, options);

    const { classify, predictWalks } = await loadCompute();
    const device = await this.open();
    const here = { row: 0, mask: maskOf(queries), queries, stopped: false };
    const [probability] = await classify(device, fitted, cases, [here]);
    const { prediction, cost } = resultOf({ ...here, probability }, fitted);
    const oneMore = { ...fitted.config, max_steps: Math.min(fitted.config.max_steps, queries.length + 1) };
    const [moved] = await predictWalks(device, { ...fitted, config: oneMore }, cases, {
      supervisor: options.supervisor,
      seed: randomState ?? 0,
      from: [{ ...here, queries: [...queries] }],
    });
    // A policy that asks for a slot again would do so until its steps ran out.
    const slot = moved.queries.find((each) => !queries.includes(each));
    if (slot === undefined) return { probability, prediction, cost };
    const { name, cost: price, encodings } = encoder.slots[slot];
    return { probability, prediction, cost, ask: { slot: name, cost: price, questions: encodings.map(questionFor) } };
  }

  private async resultsFor(cases: Cases): Promise<QueryResult[]> {
    const { fitted, randomState } = this.saved;
    const { predictWalks } = await loadCompute();
    const options = { supervisor: this.options.supervisor, seed: randomState ?? 0 };
    return (await predictWalks(await this.open(), fitted, cases, options)).map((walk) => resultOf(walk, fitted));
  }

  private async open(): Promise<Device> {
    const { fitted, device } = this.saved;
    const { chooseDevice } = await loadCompute();
    return (this.opened ??= await chooseDevice(this.options.device ?? device, fitted.layout, fitted.config));
  }
}
