/** What the page and its workers say about the playground. */
import type { Row } from '../../data/dataset.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Departure } from '../../rewards/reward.ts';
import type { Payment } from '../../rewards/score.ts';
import type { SpreadAnswer } from '../../tasks/tagged/spread.ts';
import type { StatedAnswer } from '../../tasks/task.ts';
import type { Activity, Origins } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';
import type { Played } from '../turns/protocol.ts';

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
  /** Undefined for replies of any form, which no grammar guides. */
  readonly hasGrammar?: boolean;
  /** What scoring the replies would send away. */
  readonly departures: readonly Departure[];
  readonly dataset: string;
  /** False also where only the Hub could tell. */
  readonly seesImages: boolean;
  /** What the model was trained from. */
  readonly base?: string;
}

export interface Example extends Row {
  /** Whether the model's run set it aside. */
  readonly isHeldOut?: boolean;
  readonly dataset: string;
  readonly index: number;
  readonly count: number;
}

type Overrides = Partial<
  Pick<TrainConfig, 'seed' | 'system_prompt' | 'temperature' | 'max_completion_length' | 'constrained_decoding'>
>;

export interface AskRequest extends Origins, Choice {
  readonly other: string;
  readonly row: Row;
  /** A typed prompt has no reference answers, and no other columns. */
  readonly isTyped: boolean;
  /** The addresses that the user has been told of, each with its key or else ''. No other is sent anything. */
  readonly judgeKeys: Readonly<Record<string, string>>;
  /** The user's own, in place of the row's. */
  readonly pictures?: readonly File[];
  readonly samples: number;
  /** For both models. */
  readonly overrides: Overrides;
}

export interface ShownSample extends Partial<Payment> {
  readonly text: string;
  readonly answers: readonly (StatedAnswer & { readonly correct?: boolean })[];
  readonly episode?: Pick<Played, 'opening' | 'exchanges' | 'ending' | 'success'>;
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
    /** Absent for replies of any form. */
    readonly grammarNote?: string;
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
  ask(request: AskRequest, onUpdate: (answers: Answers) => void, mayRun: MayRunReward): Promise<Answers>;
  stop(): void;
  /** Gives the models' GPU memory back, once any question has been answered. False if only closing the worker can. */
  unload(): Promise<boolean>;
}
