/** How a method puts one case to a trained model, with no data set and no reward. */
import type { TrainConfig } from '../config/keys.ts';
import type { Row } from '../data/dataset.ts';
import type { ChatMessage, GrammarPart, Tokenizer } from '../model/types.ts';
import type { Briefing } from '../rl/method.ts';
import type { MarkedAnswer } from './description.ts';

export type StatedAnswer = Pick<MarkedAnswer, 'text' | 'confidence'>;

/** What the weights were trained with. Older checkpoints have no briefing. */
export type Trained = Partial<Briefing> & { readonly config: TrainConfig };

/** How an evaluation, which knows only the format patterns, reads a model that was trained on replies of another kind. */
export interface AsPattern {
  readonly values: Partial<TrainConfig>;
  /** Says what no pattern can read. */
  readonly notice?: string;
}

export interface Asking {
  readonly systemPrompt: string;
  /** Says whether a grammar is on, and what it holds the answers to. */
  readonly grammarNote: string;
  /** Absent where the replies follow `format_pattern`. */
  readonly asPattern?: AsPattern;
  grammar(tokenizer: Tokenizer): GrammarPart[] | undefined;
  messages(row: Pick<Row, 'problem' | 'isWritingPrompt'>): ChatMessage[];
  /** The answers in a completion that is unfinished, or not valid. */
  answersSoFar(text: string): StatedAnswer[];
}
