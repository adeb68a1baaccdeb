/** Decides from a survey of a file's answers how each of them is to be read: as a list, a number, an option or a worked solution. */
import { answerKey } from '../base/answers/key.ts';
import { finalAnswer } from '../base/answers/marks.ts';
import { sum } from '../base/statistics.ts';
import { FINAL_ANSWER, isPlural, numberNotice, numberStyleOf, type AnswerStyle } from './answers.ts';
import type { DataRules } from './keys.ts';
import type { Columns } from './layouts.ts';
import { areBareLetters, OPTION_FORMS, type OptionForm } from './options.ts';
import { hasLongPiece, MARKS, type CountedText, type Survey } from './survey.ts';
import { quote, type FileTable } from './table.ts';
import type { OpenQuestion } from './types.ts';

interface SeparatorFinding {
  readonly separator?: string;
  readonly notice?: string;
  /** Set when `separator` is only a guess. */
  readonly question?: string;
}

/** Where under this share of a singular column's cells have a mark, it is taken for punctuation. */
const RARE_SHARE = 0.2;

function piecesOf(cell: string, mark: string): string[] {
  return cell.split(mark).map((piece) => piece.trim().toLowerCase());
}

const rowsIn = (cells: readonly CountedText[]): number => sum(cells.map(({ rows }) => rows));

const isWord = (piece: string): boolean => /\p{L}{2}/u.test(piece);

/** Whether half of the cells that have the mark pass the test. */
function mostLists(cells: readonly CountedText[], mark: string, test: (pieces: string[]) => boolean): boolean {
  const lists = cells.filter(({ text }) => text.includes(mark));
  return rowsIn(lists.filter(({ text }) => test(piecesOf(text, mark)))) >= rowsIn(lists) / 2;
}

/** A list's items change places from row to row. The parts of "Paris, France" do not. */
function piecesMove(cells: readonly CountedText[], mark: string): boolean {
  const rows = cells.map(({ text }) => piecesOf(text, mark));
  const leading = new Set(rows.map((pieces) => pieces[0]));
  const following = new Set(rows.flatMap((pieces) => pieces.slice(1)));
  return mostLists(cells, mark, (pieces) =>
    pieces.some((piece) => isWord(piece) && leading.has(piece) && following.has(piece)),
  );
}

/** However few such cells there are, they are lists if each piece is another row's whole answer. */
function piecesStandAlone(cells: readonly CountedText[], mark: string): boolean {
  const whole = new Set(cells.filter(({ text }) => !text.includes(mark)).map(({ text }) => answerKey(text)));
  return mostLists(cells, mark, (pieces) =>
    pieces.every((piece) => /\p{L}/u.test(piece) && whole.has(answerKey(piece))),
  );
}

/** Whether the texts in a column of answers are lists, and what parts them. */
function findSeparator(column: string, cells: readonly CountedText[], version: DataRules): SeparatorFinding {
  const having = (mark: string): CountedText[] => cells.filter(({ text }) => text.includes(mark));
  const marks = MARKS.filter((mark) => having(mark).length > 0);
  const mark = marks.at(0);
  if (mark === undefined) return {};
  const [{ text: example }] = having(mark);
  const count = piecesOf(example, mark).filter(Boolean).length;
  const split = {
    separator: mark,
    notice: `${quote(column)} is split at each ${quote(mark)}: ${quote(example)} is read as ${count} answer${count === 1 ? '' : 's'}.`,
  };
  const ask = (guess: string): SeparatorFinding => ({
    separator: guess,
    question: `${quote(column)} has ${quote(example)}, which could be one answer or a list parted by ${quote(mark)}.`,
  });

  // A comma is ordinary punctuation; so are the others where they are mixed, or where a bar opens a cell, as in |x|.
  const isPlain = mark !== ',' && marks.filter((other) => other !== ',').length === 1;
  const isMarkup = having(mark).some(({ text }) => text.startsWith(mark));
  const moves = piecesMove(cells, mark);
  if (isPlural(column)) return !isMarkup && (isPlain || (moves && marks.length === 1)) ? split : ask(mark);

  const isProse = having(mark).some(({ text }) => hasLongPiece(text, mark));
  if (isProse || isMarkup) return {};
  const isCommon = rowsIn(having(mark)) >= RARE_SHARE * rowsIn(cells);
  if ((moves && isCommon) || (version > 1 && piecesStandAlone(cells, mark))) return isPlain ? split : ask(mark);
  if (isPlain && isCommon && mark !== '\n') return ask(mark);
  if (!isPlain && !isCommon) return {};
  return {
    notice: `${quote(example)} in ${quote(column)} is read as one answer. If it is a list, choose a separator.`,
  };
}

export interface Remarks {
  readonly questions: OpenQuestion[];
  readonly notices: string[];
}

interface Clues {
  readonly table: FileTable;
  readonly columns: Columns;
  readonly answers: readonly string[];
  readonly survey: Survey;
  readonly version: DataRules;
}

/** Undefined unless some answers are worked solutions. */
function workingOf(
  { answers: [column], survey: { texts }, version }: Clues,
  { notices }: Remarks,
): AnswerStyle | undefined {
  if (version === 1) return texts.every(({ text }) => FINAL_ANSWER.test(text)) ? { hasWorking: true } : undefined;
  const worked = texts.filter(({ text }) => finalAnswer(text) !== undefined);
  if (worked.length === 0) return undefined;
  const rule = worked.some(({ text }) => text.includes('####')) ? 'what follows "####"' : 'the last box';
  notices.push(`${quote(column)} holds worked solutions. The answer is ${rule}.`);
  return rowsIn(worked) >= rowsIn(texts) / 2 ? { finals: 'most' } : undefined;
}

export function chooseStyle(clues: Clues, given: string | undefined, remarks: Remarks): AnswerStyle {
  const { table, columns, answers, survey, version } = clues;
  const plain: AnswerStyle = { separator: given, finals: version > 1 ? 'some' : undefined };
  if (survey.texts.length === 0 || (given && given !== 'none')) return plain;
  const working = workingOf(clues, remarks);
  if (working) return { ...plain, ...working };

  const [column] = answers;
  const texts = survey.texts.map(({ text }) => text);
  const mayBeLists = !given && isPlural(column) && texts.some((text) => text.includes(','));
  const numbers =
    table.format === 'csv' && !mayBeLists ? numberStyleOf(texts, table.mayHaveDecimalCommas ?? false) : undefined;
  if (numbers) {
    const notice = numberNotice(column, texts, numbers);
    if (notice) remarks.notices.push(notice);
    return { ...plain, numbers };
  }
  // A file that has real lists has no need of a separator.
  const hasLists = version > 1 ? survey.listShare >= 0.5 : answers.some((path) => columns.kind(path) === 'list');
  if (given || hasLists) return plain;
  const bare = survey.texts.filter(({ text }) => !/^[[(].*[\])]$/s.test(text));
  const { separator, notice, question } = findSeparator(column, bare, version);
  if (notice) remarks.notices.push(notice);
  if (question) remarks.questions.push({ about: 'separator', text: question });
  return { ...plain, separator };
}

/** The form that fits the most rows. Undefined when `columns` turn out not to be options. */
export function chooseOptionForm(columns: readonly string[], { fits, hasOptions }: Survey): OptionForm | undefined {
  if (!hasOptions) return undefined;
  const best = OPTION_FORMS.reduce((most, form) => (fits[form] > fits[most] ? form : most));
  const form = fits[best] >= 0.5 ? best : 'text';
  return areBareLetters(columns) && form !== 'label' ? undefined : form;
}
