/** What the package exports, in a browser and on Node. docs/library.md is its manual. */
import { InputError } from './base/errors.ts';
import type { EvaluatedModel, EvaluateOptions as EvaluateRequest } from './eval/evaluate.ts';
import { checkOptions, type CallOptions } from './runs/caller.ts';
import type { ExportOptions as ExportRequest } from './runs/export/export.ts';
import type { GeneratedReply, GenerateOptions as GenerateRequest } from './runs/generate.ts';
import type { TrainOptions as TrainRequest, TrainResult as Trained } from './runs/train.ts';

export * from './methods/verifiable-rl/index.ts';

export type { ChatMessage, ToolCall, ToolSchema } from './base/chat.ts';
export type { SharedConfig } from './config/keys.ts';
export type { Row } from './data/dataset.ts';
export type { Method, Preset } from './methods/method.ts';
export { registerMethod, type TrainConfig } from './methods/registry.ts';
export type { CustomReward, RewardResult } from './rewards/custom.ts';
export type { Memory, Reward, RewardContext, RewardInputs, RewardKind, RewardValues } from './rewards/reward.ts';
export type { RewardInput } from './rewards/sandbox/contract.ts';
export type { Environment, Tool, Tools } from './rewards/sandbox/script.ts';
export type { Score, Scores } from './rewards/score.ts';
export type { Progress } from './rl/events.ts';
export type { Hooks, Round, RoundHooks } from './rl/hooks.ts';
export { plainTask } from './tasks/plain.ts';
export type { Group, Metrics, Rollout, RunPosition, Task } from './tasks/task.ts';
export type { CallOptions, EvaluatedModel, GeneratedReply };

type AnyColumns = Readonly<Record<string, unknown>>;

export type TrainOptions<Columns extends object = AnyColumns> = Partial<TrainRequest<Columns>> & CallOptions;
export type GenerateOptions = GenerateRequest & CallOptions;
export type EvaluateOptions<Columns extends object = AnyColumns> = EvaluateRequest<Columns> & CallOptions;
export type ExportOptions = ExportRequest & CallOptions;

export interface TrainResult extends Trained {
  /** As it was given, or as it was chosen. */
  readonly output: string;
}

/** The core's advice is worded for the command line, or for the app. */
const REWORDINGS = [
  [/(?<=\b([Aa]dd|and|resumed with) )--resume\b/g, 'resume: true'],
  [/(?<=\b(another|folder that) )--output\b/g, 'output'],
  [/(?<=\b(path with|add) )--set (\w+)=(\w+)/g, "config: { $2: '$3' }"],
  [/ (To add one, drop|Drop) (its|that) \w+ on the page[^.]*\./g, ''],
] as const;

function reworded(text: string): string {
  return REWORDINGS.reduce((result, [advice, own]) => result.replace(advice, own), text);
}

type Calls = typeof import('#library').calls;

/** package.json says which host `#library` is. It is loaded only now, so a program that never asks pays nothing for it. */
async function call<Name extends keyof Calls>(
  name: Name,
  options: Parameters<Calls[Name]>[0],
): Promise<Awaited<ReturnType<Calls[Name]>>> {
  checkOptions(name, options);
  const { signal, onNotice = console.warn } = options;
  const { calls } = await import('#library');
  signal?.throwIfAborted();
  try {
    const given = { ...options, onNotice: (text: string) => onNotice(reworded(text)) };
    return (await calls[name](given as never)) as Awaited<ReturnType<Calls[Name]>>;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw Object.assign(error, { message: reworded(error.message), stack: reworded(error.stack ?? '') });
  }
}

/** Fine-tunes a model with reinforcement learning. Without `output`, the run gets a new name under `runs/`. */
export async function train<Columns extends object = AnyColumns>(options: TrainOptions<Columns>): Promise<TrainResult> {
  if (options.resume && !options.output) throw new InputError('resume needs output, to know which run goes on.');
  const time = new Date().toISOString().slice(0, 19).replace(/[T:]/g, '-');
  const output = options.output || `runs/${time}-${Math.random().toString(36).slice(2, 8)}`;
  return { ...(await call('train', { ...(options as TrainOptions), output })), output };
}

/** Draws replies to one prompt, with the task and the sampling that the model was trained with. */
export function generate(options: GenerateOptions): Promise<GeneratedReply[]> {
  return call('generate', options);
}

/** Scores `model` after the model that its run began from, or else the models of an eval config. */
export function evaluate<Columns extends object = AnyColumns>(
  options: EvaluateOptions<Columns>,
): Promise<EvaluatedModel[]> {
  return call('evaluate', options as EvaluateOptions);
}

/** On Node, writes trained weights into the folder `output`, in a form that other programs load. */
export function exportModel(options: ExportOptions & { readonly output: string }): Promise<void>;
/** In a browser, gives the same files as a zip. */
export function exportModel(options: ExportOptions): Promise<Blob>;
export function exportModel(options: ExportOptions): Promise<Blob | void> {
  return call('exportModel', options);
}
