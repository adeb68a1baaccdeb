/** A run on a table, behind the seam that gives it a language model's logs, checkpoints and controls. */
import { InputError } from '../../../base/errors.ts';
import type { TrainingEvent } from '../../../rl/events.ts';
import type { Training, TrainingInputs } from '../../training.ts';
import { ConfigError } from '../errors.ts';
import { cellsOf, placeOf } from '../tables/cells.ts';
import { TableRun } from '../tables/run.ts';
import type { Comparison, ModelSummary, StepThrough, TableEvaluation, TableRunEvent } from '../types.ts';
import { verifiableRlKeys, type TableRunConfig } from './config.ts';
import { inputsFor } from './inputs.ts';

/** A held-out row that took one of the commonest paths. */
interface ExampleCase extends StepThrough {
  readonly place: string;
  readonly label: string;
}

/** A line of `held-out.jsonl`. */
export interface TableDetail extends Omit<TableEvaluation, 'metrics'> {
  readonly summary: ModelSummary;
  /** One for each of the first of `flow.paths`. */
  readonly examples: readonly ExampleCase[];
}

/** What `comparison.json` holds. */
export interface ComparisonFile extends Comparison {
  readonly version: number;
}

const MOST_EXAMPLES = 8;
const COMPARISON_VERSION = 1;

/** Lets a message or a signal in. A timer would be throttled in a hidden tab. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

/** The library names its settings without the prefix that their keys have. What is in quotes is the user's. */
function withKeyNames(message: string): string {
  return message.replace(/"[^"]*"|\S*[./\\]\S+|\b(?:[a-z]+(?:_[a-z]+)+|objective)\b/g, (name) => {
    if (name === 'max_updates') return 'max_steps';
    return `vrl_${name}` in verifiableRlKeys ? `vrl_${name}` : name;
  });
}

async function detailOf(run: TableRun, { counts, bins, flow, slotUse }: TableEvaluation): Promise<TableDetail> {
  const [model, table] = [await run.model(), run.heldOut];
  const { summary } = model;
  const labels = cellsOf(table, summary.label.column);
  const examples = [];
  for (const { example: row } of flow.paths.slice(0, MOST_EXAMPLES)) {
    examples.push({ ...(await model.stepThrough(table, row)), place: placeOf(table, row), label: labels[row] });
  }
  return { counts, bins, flow, slotUse, summary, examples };
}

async function translated(run: TableRun, event: TableRunEvent, host: TrainingInputs): Promise<TrainingEvent> {
  if (event.type === 'pretraining') {
    host.onProgress({ phase: 'pretraining the classifier', done: event.epoch, total: event.epochs });
    return { type: 'warm-up', step: event.epoch, loss: event.loss, gradNorm: NaN };
  }
  const phase = `updating, on TensorFlow.js's ${run.backend} backend`;
  host.onProgress({ phase, done: event.step, total: run.totalSteps });
  const evaluation = event.evaluation && (await detailOf(run, event.evaluation));
  return { ...event, evaluation, groups: [], tokensPerSecond: NaN };
}

export async function openTableTraining(config: TableRunConfig, host: TrainingInputs): Promise<Training> {
  if (config.vrl_device !== 'cpu') {
    // TensorFlow.js does without WebGPU where there is no adapter.
    await host.exposeWebGpu?.(config.vrl_device === 'auto').catch((error: unknown) => {
      if (config.vrl_device === 'webgpu' || !(error instanceof InputError)) throw error;
    });
  }
  host.onProgress({ phase: 'reading the table' });
  const inputs = await inputsFor(config, host);
  const run = await TableRun.open(inputs, host.checkpoint).catch((error: unknown) => {
    throw error instanceof ConfigError ? new ConfigError(withKeyNames(error.message)) : error;
  });
  host.log(`Data: ${inputs.train.name}, ${run.trainRows} rows to train on and ${run.heldOut.rows.length} held out.`);
  const stepNow = (): number => Math.max(0, run.step);
  let isComplete = false;

  async function* events(): AsyncGenerator<TrainingEvent> {
    const letOthersIn = (): Promise<void> => nextTask().then(() => host.gate.pass());
    for (const text of [...inputs.notices, ...run.notices]) yield { type: 'notice', text };
    for await (const event of run.events()) {
      yield await translated(run, event, host);
      await letOthersIn();
    }
    if (config.vrl_compare) {
      const onProgress = (share: number): Promise<void> => {
        host.onProgress({ phase: 'comparing with fixed sets of slots', done: Math.floor(100 * share), total: 100 });
        return letOthersIn();
      };
      const comparison: ComparisonFile = { version: COMPARISON_VERSION, ...(await run.compare({ onProgress })) };
      yield { type: 'round', step: stepNow(), files: { 'comparison.json': comparison } };
    }
    isComplete = true;
    for (const [name, { requests, promptTokens, completionTokens }] of inputs.supervisor?.tokenUsage ?? []) {
      const unread = `${inputs.supervisor?.unreadableReplies} of its replies could not be read`;
      const spent = `${requests} requests and ${promptTokens + completionTokens} tokens`;
      yield { type: 'notice', text: `The supervisor ${name} took ${spent}, and ${unread}.` };
    }
  }

  return {
    get step() {
      return stepNow();
    },
    get isWarmingUp() {
      return run.step < 0;
    },
    get isComplete() {
      return isComplete;
    },
    totalSteps: run.totalSteps,
    stepsPerEpoch: Math.ceil(run.trainRows / config.vrl_update_every),
    start: host.checkpoint && { step: stepNow(), warmUpDone: run.pretrainingEpoch },
    facts: { data_sha256: run.dataDigest, train_rows: run.trainRows, held_out_rows: run.heldOut.rows.length },
    events,
    modelFiles: async () => (await run.model()).save(),
    checkpointFiles: () => run.checkpoint(),
    dispose: () => run.dispose(),
  };
}
