/** What says how a data set is read: the keys that training configs and eval configs share, and the version of the rules. */
import type { AnswerMeaning, ColumnMapping } from './types.ts';

export interface MappingKeys {
  readonly dataset_problem_column: readonly string[] | null;
  readonly dataset_answers_column: readonly string[] | null;
  readonly dataset_answer_separator: string | null;
  readonly dataset_source_column: string | null;
  readonly dataset_completion_column: string | null;
  readonly dataset_image_column: string | null;
}

export interface DataKeys extends MappingKeys {
  readonly dataset_config: string | null;
  readonly dataset_revision: string;
  readonly dataset_evidences_file: string | null;
  readonly dataset_answers_are: AnswerMeaning;
  readonly dataset_skip_bad_rows: boolean;
  /** No config key, but a run's word on its rewards. True by default; without it, a row may have no reference answers. */
  readonly needsAnswers?: boolean;
  /** Likewise, on its task. True by default, as in TRL; without it, text in `prompt` gives way to `question` and `problem`. */
  readonly prefersPrompt?: boolean;
  /** Likewise, on its age, for a split that is opened alone. The latest by default. */
  readonly rules?: DataRules;
  /** Likewise, on its model. Images are read only for one that sees them, so a text model is not refused for a bad one. */
  readonly seesImages?: boolean;
}

/** The key that answers each of the reader's questions. */
export const ANSWERING_KEYS = {
  problem: 'dataset_problem_column',
  answers: 'dataset_answers_column',
  separator: 'dataset_answer_separator',
} as const;

/** Undefined when no key is set. */
export function mappingOf(keys: Partial<MappingKeys>): ColumnMapping | undefined {
  const mapping = {
    problem: keys.dataset_problem_column ?? undefined,
    answers: keys.dataset_answers_column?.join() === 'none' ? [] : (keys.dataset_answers_column ?? undefined),
    separator: keys.dataset_answer_separator ?? undefined,
    source: keys.dataset_source_column ?? undefined,
    completion: keys.dataset_completion_column ?? undefined,
    image: keys.dataset_image_column ?? undefined,
  };
  return Object.values(mapping).some((value) => value !== undefined) ? mapping : undefined;
}

export function keysOf(mapping: ColumnMapping = {}): MappingKeys {
  const column = (name: string | undefined): string | null => (name === '' ? 'none' : (name ?? null));
  return {
    dataset_problem_column: mapping.problem ?? null,
    dataset_answers_column: mapping.answers?.length ? mapping.answers : null,
    dataset_answer_separator: mapping.separator || null,
    dataset_source_column: column(mapping.source),
    dataset_completion_column: column(mapping.completion),
    dataset_image_column: column(mapping.image),
  };
}

/**
 * The version of the rules by which files become training and held-out rows. It is part of a run's stored format: a run
 * keeps the rules that it began with, and so its rows. One that records none has version 1.
 *
 * 1  Guesses come from a file's first 1,000 rows. Class labels, options and boxes are not interpreted, Parquet's times are
 *    numbers, and rows are held out one by one.
 * 2  A chat is sent as one text, without its system message. `question` wins over a chat in `prompt`.
 * 3  Tools and their calls are dropped, and a tool's message is the user's.
 * 4  As docs/data.md describes.
 */
export type DataRules = (typeof KNOWN_RULES)[number];

export const KNOWN_RULES = [1, 2, 3, 4] as const;

export const DATA_RULES = 4;

/** Of a run or of its weights. Undefined stands for a new run. */
export function rulesOf(stored: { readonly data_rules?: DataRules } | undefined): DataRules {
  return stored ? (stored.data_rules ?? 1) : DATA_RULES;
}
