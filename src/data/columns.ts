/** How the mapped columns of a record make a Row. */
import { InputError } from '../base/errors.ts';
import { answersIn, type AnswerStyle } from './answers.ts';
import { asJson, askedIn, beforeReply, messagesOf, replyOf, textOf, tidy } from './cells.ts';
import { clustersIn } from './clusters.ts';
import type { Row } from './dataset.ts';
import { inWords, MAX_ANSWERS } from './limits.ts';
import { answersAmong, optionsIn, withOptions, type Option, type OptionRules } from './options.ts';
import { ANSWER_COLUMNS, isEmpty, KNOWN_COLUMNS, liesIn, plainName, TEXT_COLUMNS, valueAt } from './paths.ts';
import { isList, quote, quoteSome, RowFault, type Fields, type FileRecord } from './table.ts';
import { toolUseIn, type ToolRules } from './tool-use.ts';

export interface RowRules extends ToolRules {
  readonly answers: readonly string[];
  readonly needsAnswers: boolean;
  /** Whether spaces round a prompt are meant. In a typed file they are not. */
  readonly isVerbatim?: boolean;
  /** Whether a chat may end with the start of the reply. */
  readonly keepsPrefill?: boolean;
  /** See `sharedPrefill`. */
  readonly prefill?: string;
  readonly source?: string;
  /** Whether tools, calls and results are read as such. */
  readonly readsTools?: boolean;
  readonly image?: string;
  readonly style: AnswerStyle;
  readonly options?: OptionRules;
  /** For a layout that words the prompt itself. */
  readonly writeProblem?: (fields: Fields) => string;
}

interface NamedCell {
  readonly column: string;
  readonly value: unknown;
}

export function isKnownColumn(column: string): boolean {
  return KNOWN_COLUMNS.includes(plainName(column));
}

/** Tables that were merged fill each other's columns with nulls, so one usual name stands in for another. */
export function standInsFor(columns: readonly string[], usual: readonly string[]): readonly string[] {
  return columns.length === 1 && usual.includes(plainName(columns[0])) ? usual : [];
}

function filledCells(fields: Fields, columns: readonly string[], usual: readonly string[]): NamedCell[] {
  const filled = (names: readonly string[]): NamedCell[] =>
    names.map((column) => ({ column, value: valueAt(fields, column) })).filter(({ value }) => !isEmpty(value));
  const cells = filled(columns);
  return cells.length > 0 ? cells : filled(standInsFor(columns, usual)).slice(0, 1);
}

function unfilled(fields: Fields, columns: readonly string[], what: string): RowFault {
  if (columns.some((path) => valueAt(fields, path) !== undefined))
    return new RowFault(`${quote(columns[0])} is empty.`);
  const names = columns.map((column) => quote(column)).join(' or ');
  const found = quoteSome(Object.keys(fields), 20);
  return new RowFault(`no column for ${what}. Expected ${names}; found ${found || 'no columns'}.`);
}

function labelled({ column, value }: NamedCell): string {
  const messages = messagesOf(column, value);
  const items = messages ? [askedIn(messages)] : isList(value) ? value.filter((item) => item != null) : [value];
  return `${column}: ${items.map((item) => tidy(textOf(column, item))).join('; ')}`;
}

/** TRL's and ShareGPT's names for a whole conversation, which ends with its reply. */
export function holdsReplies(column: string): boolean {
  return /(^|\.)(messages|conversations?|chosen|rejected)$/.test(plainName(column));
}

/** Whether a turn ends with one of the answers, and so is a whole reply. */
function givesAway(turn: string, answers: readonly string[]): boolean {
  const wordsOf = (text: string): string => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ')}`;
  const said = wordsOf(turn.replace(/<\/answer\d*>\s*$/, ''));
  return answers.map(wordsOf).some((answer) => answer !== ' ' && said.endsWith(answer));
}

type Prompt = Pick<Row, 'problem' | 'isWritingPrompt' | 'verbatim' | 'messages'>;

function promptOf(fields: Fields, rules: RowRules, answers: () => readonly string[]): Prompt {
  const { problem: columns, writeProblem } = rules;
  if (writeProblem) return { problem: tidy(writeProblem(fields)) };
  const cells = filledCells(fields, columns, TEXT_COLUMNS);
  if (cells.length === 0) throw unfilled(fields, columns, "the prompt's text");
  if (columns.length > 1) return { problem: cells.map(labelled).join('\n') };
  const [{ column, value }] = cells;
  const messages = messagesOf(column, value);
  const text = messages ? askedIn(messages) : textOf(column, value);
  const problem = tidy(text);
  if (problem.trim() === '')
    throw new RowFault(`${quote(column)} ${messages ? 'has no message from the user' : 'is empty'}.`);
  if (!messages) {
    return {
      problem,
      ...(plainName(column) === 'prompt' && { isWritingPrompt: true }),
      ...(rules.isVerbatim && text !== problem && { verbatim: text }),
    };
  }
  const isMappedTwice = [...rules.answers, rules.completion ?? ''].some((path) => liesIn(path, column));
  const reply = replyOf(messages);
  const mayBePrefill = rules.keepsPrefill && reply !== '' && !holdsReplies(column) && !isMappedTwice;
  const isPrefill = mayBePrefill && (reply === rules.prefill || !givesAway(reply, answers()));
  return {
    problem,
    messages: (isPrefill ? messages : beforeReply(messages)).map(({ role, content }) => ({
      role: role === 'system' || role === 'assistant' ? role : 'user',
      content,
    })),
  };
}

function referencesOf(
  fields: Fields,
  { answers: columns, needsAnswers, style }: Pick<RowRules, 'answers' | 'needsAnswers' | 'style'>,
): string[] {
  const cells = filledCells(fields, columns, ANSWER_COLUMNS);
  if (needsAnswers && cells.length === 0) throw unfilled(fields, columns, 'the right answers');
  const answers = cells.flatMap(({ column, value }) => answersIn(column, value, style));
  if (needsAnswers && answers.length === 0) throw new RowFault(`${quote(cells[0].column)} is empty.`);
  if (answers.length > MAX_ANSWERS) throw new RowFault(`has more than ${inWords(MAX_ANSWERS)} answers.`);
  return answers;
}

function completionOf(fields: Fields, column: string): string {
  const value = valueAt(fields, column);
  const messages = messagesOf(column, value);
  return messages ? replyOf(messages) : isEmpty(value) ? '' : textOf(column, value);
}

function withOptionsAsked(chat: NonNullable<Row['messages']>, options: readonly Option[]): Row['messages'] {
  const last = chat.findLastIndex(({ role }) => role === 'user');
  return chat.with(last, { role: 'user', content: withOptions(chat[last].content, options) });
}

/** Throws a RowFault. */
export function rowOf(fields: Fields, rules: RowRules): Row {
  const options = rules.options ? optionsIn(fields, rules.options.columns) : [];
  const isOption = (path: string): boolean => rules.options!.columns.some((column) => liesIn(path, column));
  const stem = rules.options ? rules.problem.filter((path) => !isOption(path)) : rules.problem;
  const { problem, isWritingPrompt, verbatim, messages } =
    stem.length > 0
      ? promptOf(fields, { ...rules, problem: stem }, () => referencesOf(fields, rules))
      : { problem: '' };
  const source = rules.source && valueAt(fields, rules.source);
  const completion = rules.completion && completionOf(fields, rules.completion);
  const references = referencesOf(fields, rules);
  const { answers, aliases } =
    rules.options && references.length > 0 ? answersAmong(references, options, rules.options) : { answers: references };
  const clusters = clustersIn(fields, rules.answers, answers);
  const asked = rules.options?.isShown ? withOptions(problem, options).replace(/^\n/, '') : problem;
  if (asked === '') throw new RowFault(`${quote(rules.problem[0])} is empty.`);
  const mapped = [...(rules.problem.length === 1 ? rules.problem : []), ...rules.answers].map(plainName);
  const row: Row = {
    problem: asked,
    answers,
    ...(aliases && { aliases }),
    ...(clusters && { clusters }),
    // Other data sets keep a whole record of their origin under this name, which means nothing to a reward.
    ...(typeof source === 'string' && !isEmpty(source) && { source: tidy(source) }),
    ...(isWritingPrompt && { isWritingPrompt }),
    ...(completion && { completion }),
    ...(verbatim && asked === problem && { verbatim }),
    ...(messages && { messages: asked === problem ? messages : withOptionsAsked(messages, options) }),
    columns: asJson(fields) as Fields,
    mappedColumns: Object.keys(fields).filter((name) => mapped.includes(plainName(name))),
  };
  return rules.readsTools ? { ...row, ...toolUseIn(fields, rules, row) } : row;
}

/**
 * The last turn that all these records' chats have, if it is a prefill in any. It then tells nothing of a row's answer,
 * even where it ends with it, as `Step 1:` may. To leave it out of just those rows would.
 */
export function sharedPrefill(records: readonly Fields[], rules: RowRules): string | undefined {
  const [column] = rules.problem;
  const turns = new Set<string>();
  let isPrefill = false;
  for (const fields of column === undefined ? [] : records) {
    try {
      const messages = messagesOf(column, valueAt(fields, column));
      if (!messages || turns.add(replyOf(messages)).size > 1) return undefined;
      isPrefill ||= rowOf(fields, rules).messages?.at(-1)?.role === 'assistant';
    } catch (error) {
      if (!(error instanceof RowFault)) throw error;
    }
  }
  return isPrefill ? [...turns][0] : undefined;
}

const LONE_RECORD = { answers: ['answers'], needsAnswers: true, style: { separator: 'none' } } as const;

/** For a record that is not part of a data set. Its place names the file. */
function readAlone<Value>({ place }: FileRecord, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof RowFault ? new InputError(`${place}: ${error.message}`) : error;
  }
}

export function answersOf(record: FileRecord): string[] {
  return readAlone(record, () => referencesOf(record.fields, LONE_RECORD));
}

/** Empty if the record has none. */
export function promptIn(record: FileRecord, prefersPrompt: boolean): Prompt {
  const [cell] = filledCells(record.fields, prefersPrompt ? ['prompt', ...TEXT_COLUMNS] : TEXT_COLUMNS, []);
  if (!cell) return { problem: '' };
  const rules = { ...LONE_RECORD, problem: [cell.column], isVerbatim: true, keepsPrefill: true };
  return readAlone(record, () => promptOf(record.fields, rules, () => []));
}
