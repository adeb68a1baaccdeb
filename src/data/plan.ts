/** Decides from a file's records, and from what the user has said, how every record is to be read. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { chooseOptionForm, chooseStyle, type Remarks } from './answer-style.ts';
import { holdsReplies, sharedPrefill, standInsFor, type RowRules } from './columns.ts';
import { DDXPLUS_ANSWERS, DDXPLUS_PATIENT, EVIDENCES_FILE, patientOf, readEvidences } from './ddxplus.ts';
import { findImageColumn, type ImageAccess } from './images.ts';
import { DATA_RULES, type DataRules } from './keys.ts';
import { Columns, guessAnswers, guessProblem, isWhole, recognise, sampleOf } from './layouts.ts';
import { openTable } from './open-table.ts';
import { findOptionColumns, type OptionRules } from './options.ts';
import { ANSWER_COLUMNS, isEmpty, liesIn, plainName } from './paths.ts';
import { surveyOf, type Survey } from './survey.ts';
import { quote, quoteSome, type Fields, type FileRecord, type FileTable, type ProgressListener } from './table.ts';
import type { ColumnMapping, LayoutName } from './types.ts';

/** A file, or records that need no parsing. */
export type RowSource = ByteSource | { readonly name: string; readonly table: FileTable };

export interface PlanOptions {
  readonly mapping?: ColumnMapping;
  /** True by default. Without it, a row that has no reference answers is a good row. */
  readonly needsAnswers?: boolean;
  /** See `DataKeys`. */
  readonly prefersPrompt?: boolean;
  /** DDXPlus's release_evidences.json. */
  readonly evidences?: ByteSource;
  readonly images?: ImageAccess;
  readonly version?: DataRules;
  readonly signal?: AbortSignal;
  /** Hears of the pass that a long file gets before its first row is read. */
  readonly onSurvey?: ProgressListener;
}

export interface ReadingPlan extends Remarks {
  readonly table: FileTable;
  readonly sample: readonly FileRecord[];
  readonly columns: Columns;
  readonly layout?: LayoutName;
  readonly mapping: ColumnMapping;
  readonly rules: RowRules;
}

const sameColumns = (a: readonly string[], b: readonly string[] = []): boolean =>
  a.map(plainName).join() === b.map(plainName).join();

/** The user's choice, else the recognised one, else a guess and a question. */
function chooseColumns(
  columns: Columns,
  { mapping: given = {}, needsAnswers = true, prefersPrompt = true, version = DATA_RULES }: PlanOptions,
  { questions }: Remarks,
): [string[], string[], LayoutName?] {
  const layout = recognise(columns, version > 2 && (prefersPrompt || columns.kind('prompt') === 'chat'));
  const settled = (about: 'problem' | 'answers', what: string): readonly string[] | undefined => {
    const isNone = about === 'answers' && given.answers?.length === 0;
    if (isNone && needsAnswers)
      throw new InputError('dataset_answers_column is none, and right answers are needed here. Name their column.');
    const choice = isNone || given[about]?.length ? given[about] : layout[about];
    const missing = choice?.find((path) => !columns.has(path));
    if (choice && missing === undefined) return choice;
    if (!choice && about === 'answers' && !needsAnswers) return [];
    const cause =
      missing === undefined ? `cannot tell which column holds ${what}` : `no column ${quote(missing)} for ${what}`;
    questions.push({ about, text: `${cause}. It has ${quoteSome(columns.paths, 30) || 'no columns'}.` });
    return undefined;
  };
  const knownProblem = settled('problem', "the prompt's text");
  const answers = settled('answers', 'the right answers') ?? guessAnswers(columns, knownProblem ?? []);
  const problem = knownProblem ?? guessProblem(columns, answers);
  const isAsRecognised = sameColumns(problem, layout.problem) && sameColumns(answers, layout.answers);
  return [[...problem], [...answers], isAsRecognised ? layout.name : undefined];
}

/** An import plans each file several times. */
const surveys = new WeakMap<RowSource, Map<string, Survey>>();

interface Surveyed {
  readonly columns: Columns;
  readonly optionColumns: readonly string[];
  readonly survey: Survey;
}

/** Of the whole file, so that no guess depends on which rows come first. */
async function surveyFile(
  source: RowSource,
  table: FileTable,
  head: readonly Fields[],
  isAll: boolean,
  options: PlanOptions,
): Promise<Surveyed> {
  const { version = DATA_RULES, onSurvey: onProgress } = options;
  const known = surveys.get(source) ?? new Map<string, Survey>();
  surveys.set(source, known);
  const filled = new Set(
    head.flatMap((fields) => Object.keys(fields).filter((name) => !isEmpty(fields[name]))).map(plainName),
  );

  async function* records(paths: readonly string[]): AsyncGenerator<Fields> {
    const wants = (column: string): boolean =>
      !filled.has(plainName(column)) || paths.some((path) => liesIn(path, column));
    for await (const { fields } of table.records({ wants, onProgress })) yield fields;
  }
  async function surveyed(columns: Columns): Promise<Surveyed> {
    const [, answers] = chooseColumns(columns, options, { questions: [], notices: [] });
    const found = version > 1 ? findOptionColumns(columns) : [];
    const optionColumns = found.some((column) => answers.some((path) => liesIn(path, column))) ? [] : found;
    const standIns = version > 1 ? standInsFor(answers, ANSWER_COLUMNS) : [];
    const key = JSON.stringify([version, table.description, answers, optionColumns]).toLowerCase();
    const rows = isAll || version === 1 ? head : records([...answers, ...standIns, ...optionColumns]);
    if (!known.has(key)) known.set(key, await surveyOf(rows, { answers, standIns, options: optionColumns, filled }));
    return { columns, optionColumns, survey: known.get(key)! };
  }
  const first = await surveyed(new Columns(head));
  return first.survey.lateRows.length > 0 ? surveyed(new Columns([...head, ...first.survey.lateRows])) : first;
}

/** The prompt lists its options, unless the user has named its columns without them, or it is a chat, which is whole. */
function chooseOptions(
  { columns, optionColumns, survey }: Surveyed,
  problem: readonly string[],
  isGiven: boolean,
  { notices }: Remarks,
): [problem: readonly string[], OptionRules?] {
  const form = chooseOptionForm(optionColumns, survey);
  if (!form) return [problem];
  const isMapped = problem.some((path) => optionColumns.some((column) => liesIn(path, column)));
  const isChat = problem.some((path) => columns.kind(path) === 'chat');
  if (isChat && !isMapped && form === 'label') return [problem];
  const isShown = isMapped || !(isGiven || isChat);
  if (form.startsWith('from')) {
    const part = isShown ? 'letter' : 'text';
    notices.push(`the answers count the options ${form}. Each is read as its option's ${part}.`);
  }
  return [isShown && !isMapped ? [...problem, ...optionColumns] : problem, { columns: optionColumns, form, isShown }];
}

/** `none`, or nothing at all, turns off a column that would be found by its name. */
function optionalColumn(file: string, columns: Columns, given: string | undefined, usual: string): string | undefined {
  if (given === undefined || plainName(given) === usual) return usual;
  if (given === '' || given === 'none') return undefined;
  if (columns.has(given)) return given;
  throw new InputError(`${file}: no column ${quote(given)}. It has ${quoteSome(columns.paths, 30)}.`);
}

function whatIsLeftOut(columns: Columns, problem: readonly string[]): string[] {
  const notices: string[] = [];
  const chat = problem.find((path) => columns.kind(path) === 'chat');
  if (chat && holdsReplies(chat) && columns.filledCells(`${chat}.-1.role`).includes('assistant')) {
    notices.push(
      `the assistant's last turn in ${quote(chat)} is taken for the reply, and left out of the prompt. In a column called "prompt", the model would go on from it.`,
    );
  }
  const unused = (name: string): boolean => !problem.some((path) => liesIn(path, name));
  for (const name of ['context', 'choices', 'options'].filter(unused)) {
    if (columns.filledCells(name).length > 0)
      notices.push(`"${name}" is not in the prompt's text. Map it too if it is needed.`);
  }
  return notices;
}

async function chooseImages(
  file: string,
  columns: Columns,
  { mapping: { image: given } = {}, images: access }: PlanOptions,
  { notices }: Remarks,
): Promise<string | undefined> {
  const column =
    access && (given === undefined ? await findImageColumn(columns, access) : optionalColumn(file, columns, given, ''));
  if (!column && given === undefined && (columns.has('images') || columns.has('image'))) {
    notices.push(
      access
        ? 'images are not read: their files did not come with the table. Give the folder that holds both.'
        : 'images are not read: the model sees only the text.',
    );
  }
  return column || undefined;
}

/** Rows with images are told apart by their modality, if they have one. */
function usualSource(columns: Columns, hasImages: boolean): string {
  const names = [...(hasImages ? ['modality', 'modality_type', 'extra_info.modality'] : []), 'source', 'data_source'];
  return names.find((name) => columns.has(name)) ?? 'source';
}

function tableOf(source: ByteSource, { mapping = {}, version = DATA_RULES, signal }: PlanOptions): Promise<FileTable> {
  const expected = [...(mapping.problem ?? []), ...(mapping.answers ?? []), ...DDXPLUS_PATIENT, DDXPLUS_ANSWERS];
  const read: ByteSource['read'] = (start, end) => {
    signal?.throwIfAborted();
    return source.read(start, end);
  };
  return openTable({ name: source.name, size: source.size, read }, expected, version);
}

export async function planReading(source: RowSource, options: PlanOptions): Promise<ReadingPlan> {
  const { mapping: given = {}, needsAnswers = true, evidences, version = DATA_RULES } = options;
  const table = 'table' in source ? source.table : await tableOf(source, options);
  const sample = await sampleOf(table);
  if (sample.length === 0) throw new InputError(`${source.name}: the file has no rows.`);
  const parsed = sample.filter(({ fault }) => fault === undefined).map(({ fields }) => fields);
  if (parsed.length === 0) throw new InputError(`${source.name}, ${sample[0].place}: ${sample[0].fault}`);

  const surveyed = await surveyFile(source, table, parsed, isWhole(sample), options);
  const { columns, survey } = surveyed;
  const remarks: Remarks = { questions: [], notices: [...(table.notices ?? [])] };
  const [stem, answers, layout] = chooseColumns(columns, options, remarks);
  const [problem, choices] = chooseOptions(surveyed, stem, Boolean(given.problem?.length), remarks);
  const style = chooseStyle({ table, columns, answers, survey, version }, given.separator || undefined, remarks);
  remarks.notices.push(...whatIsLeftOut(columns, problem));
  const image = await chooseImages(source.name, columns, options, remarks);

  const patientColumns = DDXPLUS_PATIENT.filter((name) => columns.find(name));
  const isPatient = sameColumns(problem, patientColumns) && columns.has('EVIDENCES');
  const words = isPatient && evidences ? await readEvidences(evidences) : undefined;
  if (isPatient && !words) {
    remarks.notices.push(
      `the evidences are codes. Give the release's ${EVIDENCES_FILE} with it to have them in words.`,
    );
  }
  const usualCompletion = answers.map(plainName).includes('completion') ? '' : 'completion';
  const rules: RowRules = {
    problem,
    answers,
    needsAnswers,
    isVerbatim: version > 2 && table.format !== 'csv',
    keepsPrefill: version > 2,
    readsTools: version > 3,
    padsWithNulls: table.format === 'parquet',
    source: optionalColumn(source.name, columns, given.source, usualSource(columns, image !== undefined)),
    completion: optionalColumn(source.name, columns, given.completion, usualCompletion),
    image,
    style,
    options: choices,
    writeProblem: isPatient ? (fields) => patientOf(fields, words) : undefined,
  };
  const prefill = sharedPrefill(parsed, rules);
  const shown = (key: 'source' | 'completion'): string | undefined =>
    given[key] ?? (rules[key] && columns.find(rules[key]));
  const mapping = {
    problem,
    answers,
    separator: style.separator,
    source: shown('source'),
    completion: shown('completion') || undefined,
    image: given.image ?? (image && (columns.find(image) ?? image)),
  };
  return { table, sample, columns, layout, mapping, rules: { ...rules, prefill }, ...remarks };
}
