/** Multiple choice: a row's options, and the one that its answer names. */
import { answerKey, meaningOf } from '../base/answers/key.ts';
import { shorterForms } from '../base/answers/maths.ts';
import { textOf, tidy } from './cells.ts';
import type { Row } from './dataset.ts';
import type { Columns } from './layouts.ts';
import { parseWritten } from './literals.ts';
import { isEmpty, plainName, valueAt } from './paths.ts';
import { isList, isObject, quote, RowFault, type Fields } from './table.ts';

export interface Option {
  readonly label: string;
  readonly text: string;
  /** From 0. Empty options are left out, and keep their places. */
  readonly place: number;
}

/** How answers name options. Where two fit as many rows, the first holds. */
export const OPTION_FORMS = ['label', 'text', 'from 0', 'from 1'] as const;
export type OptionForm = (typeof OPTION_FORMS)[number];

export interface OptionRules {
  /** One that holds them all, or one for each. */
  readonly columns: readonly string[];
  readonly form: OptionForm;
  /** Whether the prompt lists them. */
  readonly isShown: boolean;
}

const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
const LIST_COLUMNS = ['choices', 'options', 'answer_choices', 'endings'];
/** `#` stands for a letter or a number. */
const SINGLE_COLUMNS = ['option_#', 'option #', 'option#', 'choice_#', 'choice #', 'choice#', 'op#', '#'];
/** `B`, `(b)`, `B. Whale` or `B)Whale`. */
const LABELLED = /^\(?(\w{1,2})(?:[).:]\s*(.*))?$/s;

/** A longer option is a phrase, and reading each as mathematics would slow a large file. */
const LONGEST_VALUE = 20;

/** A list; an object by letter (MedQA); a list of labels and one of texts (ARC); or a list of such pairs. */
function pairsIn(cell: unknown): (readonly [label: unknown, text: unknown])[] {
  const value = typeof cell === 'string' ? parseWritten(cell) : cell;
  if (isList(value)) {
    return value.map((item, place) =>
      isObject(item)
        ? [item.label ?? item.key ?? LETTERS[place], item.text ?? item.value ?? item]
        : [LETTERS[place], item],
    );
  }
  if (!isObject(value)) return [];
  const { label: labels, text: texts } = value;
  return isList(labels) && isList(texts) ? texts.map((text, place) => [labels[place], text]) : Object.entries(value);
}

/** Empty unless the row has two or more. */
export function optionsIn(fields: Fields, columns: readonly string[]): Option[] {
  const cells = columns.map((column) => valueAt(fields, column));
  const pairs = pairsIn(cells.length === 1 ? cells[0] : cells);
  const isPlain = (value: unknown): boolean => value === null || typeof value !== 'object';
  if (!pairs.every(([label, text]) => isPlain(label) && /^\w{1,2}$/.test(String(label)) && isPlain(text))) return [];
  const options = pairs.flatMap(([label, text], place) =>
    isEmpty(text) ? [] : [{ label: String(label), text: tidy(textOf(columns[0], text)).trim(), place }],
  );
  const bare = options.map((option) => {
    const [, label = '', text = ''] = LABELLED.exec(option.text) ?? [];
    return { ...option, text: label.toUpperCase() === option.label.toUpperCase() ? text : '' };
  });
  return options.length < 2 ? [] : bare.every(({ text }) => text !== '') ? bare : options;
}

export function findOptionColumns(columns: Columns): string[] {
  const list = LIST_COLUMNS.find((name) => columns.filledCells(name).some((cell) => pairsIn(cell).length > 1));
  if (list) return [columns.find(list) ?? list];
  const numbers = LETTERS.map((_, place) => String(place + 1));
  for (const pattern of SINGLE_COLUMNS) {
    for (const marks of pattern === '#' ? [LETTERS] : [LETTERS, numbers]) {
      const found: string[] = [];
      for (let name; (name = found.length < marks.length && columns.find(pattern.replace('#', marks[found.length])));) {
        found.push(name);
      }
      if (found.length > 1) return found;
    }
  }
  return [];
}

/** Columns called `a` and `b` are as likely to be the terms of a sum. */
export function areBareLetters(columns: readonly string[]): boolean {
  return plainName(columns[0]) === 'a';
}

export function optionNamed(reference: string, options: readonly Option[], form: OptionForm): Option | undefined {
  if (form === 'text') {
    const exact = options.find(({ text }) => text === reference);
    const key = exact ? undefined : answerKey(reference);
    return (
      exact ??
      options.find(({ text }) => text.length <= 2 * reference.length + LONGEST_VALUE && answerKey(text) === key)
    );
  }
  if (form === 'label') {
    const [, label = '', rest = ''] = LABELLED.exec(reference) ?? [];
    return options.find(
      (option) =>
        option.label.toUpperCase() === label.toUpperCase() && (!rest || answerKey(rest) === answerKey(option.text)),
    );
  }
  const place = /^\d/.test(reference) ? Number(reference) - (form === 'from 1' ? 1 : 0) : NaN;
  return options.find((option) => option.place === place);
}

/** Nothing is added to a prompt that lists them itself. */
export function withOptions(problem: string, options: readonly Option[]): string {
  const isListed = ({ label, text }: Option): boolean =>
    ['. ', ') ', ': ', '.', ')'].some((mark) => problem.includes(label + mark + text));
  return options.every(isListed)
    ? problem
    : [problem, ...options.map(({ label, text }) => `${label}. ${text}`)].join('\n');
}

/** Whether its letter and its text each name only it. Among blood groups, `A` could be either, and `5%` earns `5`. */
function isClear(option: Option, options: readonly Option[]): boolean {
  const keysOf = ({ text }: Option): string[] => {
    if (text.length > LONGEST_VALUE) return [text.toLowerCase()];
    const { key, maths } = meaningOf(text);
    return [key, ...(maths ? shorterForms(maths, false).map((form) => form.key) : [])];
  };
  const own = keysOf(option);
  const isLike = (keys: string[]): boolean => keys.includes(own[0]) || own.includes(keys[0]);
  return options.every(
    (other) => !optionNamed(other.text, options, 'label') && (other === option || !isLike(keysOf(other))),
  );
}

/** The letter where the prompt shows it, and otherwise the option's text. A lone answer earns as either. */
export function answersAmong(
  references: readonly string[],
  options: readonly Option[],
  { form, isShown }: OptionRules,
): Pick<Row, 'answers' | 'aliases'> {
  if (options.length === 0) return { answers: references };
  if (form === 'text') {
    const option = isShown && references.length === 1 ? optionNamed(references[0], options, form) : undefined;
    return option && isClear(option, options)
      ? { answers: [references[0], option.label], aliases: true }
      : { answers: references };
  }
  const named = references.map((reference) => {
    const option =
      optionNamed(reference, options, form) ?? (form === 'label' && optionNamed(reference, options, 'text'));
    if (option) return option;
    const counted = form === 'label' ? '' : `, counting ${form}`;
    throw new RowFault(`the answer ${quote(reference)} names none of the ${options.length} options${counted}.`);
  });
  const [first] = named;
  if (isShown && named.length === 1 && isLetter(first.label) && isClear(first, options))
    return { answers: [first.label, first.text], aliases: true };
  return { answers: named.map(({ label, text }) => (isShown ? label : text)) };
}

const isLetter = (label: string): boolean => LETTERS.includes(label);

/** Without the option's text that stands beside a letter answer. It earns the row, but is no label of the data set. */
export function labelsOf({ problem, answers, aliases }: Row): readonly string[] {
  const isOption = aliases && answers.length === 2 && isLetter(answers[0]) && problem.includes(answers[1]);
  return isOption ? answers.slice(0, 1) : answers;
}
