/** What the page and its workers say about the playground. */
import type { Row } from '../../data/dataset.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { SpreadAnswer } from '../../tasks/tagged/spread.ts';
import type { StatedAnswer } from '../../tasks/task.ts';
import type { Activity, Origins } from '../protocol.ts';

export interface Choice {
  readonly model: string;
  /** Undefined for the model's base, and empty for none. */
  readonly other?: string;
  /** For an adapter whose own base cannot be found. */
  readonly base?: string;
  /** The Train form's, for models that the studio did not train. */
  readonly form?: TrainConfig;
}

/** What holds unless the user says otherwise. */
export interface Inherited {
  readonly from: 'checkpoint' | 'form' | 'starter';
  readonly systemPrompt: string;
  readonly temperature: number;
  readonly maxTokens: number;
  readonly hasGrammar: boolean;
  readonly dataset: string;
  /** False also where only the Hub could tell. */
  readonly seesImages: boolean;
  /** What the model was trained from. */
  readonly base?: string;
}

export interface Example extends Pick<Row, 'problem' | 'answers' | 'source' | 'aliases' | 'posterior' | 'images'> {
  readonly dataset: string;
  readonly index: number;
  readonly count: number;
}

type Overrides = Partial<
  Pick<TrainConfig, 'seed' | 'system_prompt' | 'temperature' | 'max_completion_length' | 'constrained_decoding'>
>;

export interface AskRequest extends Origins, Choice {
  readonly other: string;
  /** A typed prompt has no reference answers. */
  readonly row: Omit<Example, 'dataset' | 'index' | 'count'>;
  /** The user's own, in place of the row's. */
  readonly pictures?: readonly File[];
  readonly samples: number;
  /** For both models. */
  readonly overrides: Overrides;
}

export interface ShownSample {
  readonly text: string;
  readonly answers: readonly (StatedAnswer & { readonly correct?: boolean })[];
  /** Absent while it is being written. */
  readonly verdict?: 'valid' | 'invalid' | 'cut off';
}

/** One model's part of the answer. */
export interface Side {
  readonly model: string;
  /** Until its first token. */
  readonly activity?: Activity;
  readonly error?: string;
  readonly lacksBase?: boolean;
  readonly notices: readonly string[];
  readonly settings?: {
    readonly grammarNote: string;
    readonly temperature: number;
    readonly inFourBits: boolean;
    /** As the model sees it. */
    readonly prompt: string;
  };
  readonly samples: readonly ShownSample[];
  /** For each tenth from 0 to 1, the valid samples whose highest confidence is nearest to it. */
  readonly topConfidences: readonly number[];
}

export interface Answers {
  /** The other model, if there is one, and then the model. */
  readonly sides: readonly Side[];
  readonly spread: readonly SpreadAnswer[];
  readonly gpuBytes: number;
}

export interface PlaygroundWorker {
  /** A model that fails does so in its own `Side`. After `stop`, it resolves with what there is. */
  ask(request: AskRequest, onUpdate: (answers: Answers) => void): Promise<Answers>;
  stop(): void;
  /** Gives the models' GPU memory back, once any question has been answered. */
  unload(): Promise<void>;
}
