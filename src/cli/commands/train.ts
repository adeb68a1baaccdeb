/** `rollout train`: the run's events as lines for a person, and signals as stops. */
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { methodOf } from '../../methods/registry.ts';
import type { ConfigLayer } from '../../runs/config/layers.ts';
import { ModelTooLarge } from '../../runs/estimate/memory.ts';
import { asFlags, modelSwitches, withSwitchAdvice } from '../../runs/estimate/switch.ts';
import type { Host, RunStore } from '../../runs/host.ts';
import { SaveError } from '../../runs/recorder.ts';
import type { Run, RunEvent } from '../../runs/run.ts';
import { train, type ClientOptions, type TrainOptions } from '../../runs/train.ts';
import { configLayers, requireConfig, type ConfigOptions } from '../config-options.ts';
import { removeFolder, writeFolder } from '../folder.ts';
import { nodeHost } from '../host.ts';
import { Interrupt } from '../interrupt.ts';
import { withKeysAdvice } from '../judge-key.ts';
import type { RewardOptions } from '../rewards.ts';
import { RunFolder } from '../run-folder.ts';
import { loggedMetrics } from '../run-logs.ts';
import { diagnosisReporter, eventReport } from '../step-report.ts';
import { printResult, say } from '../terminal.ts';

export interface TrainFlags extends ConfigOptions, RewardOptions {
  readonly output: string;
  readonly resume?: boolean;
  readonly fit?: boolean;
}

/** The temporary folder is often on another disk. */
async function rescueWeights(run: Run): Promise<void> {
  const { step } = run.training;
  const files = await run.finalFiles();
  const folder = await mkdtemp(join(tmpdir(), `rollout-step-${step}-`));
  await writeFolder(folder, files).then(
    () => say(`The weights of step ${step} were written to ${folder} instead.`),
    () => removeFolder(folder),
  );
}

function holdAdvice({ config }: Run, output: string, cause: 'fault' | 'question'): string {
  const editable = Object.entries(methodOf(config).files ?? {}).flatMap(([name, { key }]) =>
    key ? join(output, name) : [],
  );
  return cause === 'fault'
    ? 'Nothing was scored in its place.'
    : `Read ${editable.join(' and ')}, and edit it if you wish.`;
}

/** `exitCode` is set if a signal came, even one too late to stop the run. */
export async function trainFolder(
  host: Host,
  store: RunStore,
  layers: readonly ConfigLayer[],
  flags: TrainFlags,
): Promise<{ isFinished: boolean; exitCode?: number }> {
  const { output, resume, preset } = flags;
  let interrupt: Interrupt | undefined;
  let diagnose: ReturnType<typeof diagnosisReporter> = () => [];
  let place = '';
  async function readLog({ config, training }: Run): Promise<void> {
    const run = { config, totalSteps: training.totalSteps, heldOutRows: training.facts.held_out_rows };
    diagnose = diagnosisReporter(run, await loggedMetrics(new RunFolder(output)));
  }
  async function onEvent(event: RunEvent, run: Run): Promise<void> {
    if (event.type === 'rewound') return readLog(run);
    if (event.type === 'notice') return say(event.text);
    if (event.type === 'round') return methodOf(run.config).describeRound?.(event).forEach(say);
    if (event.type === 'hold') {
      process.exitCode = Number(event.cause === 'fault');
      return say(`${withKeysAdvice(event.text)}\n${holdAdvice(run, output, event.cause)}`);
    }
    interrupt?.afterStep();
    eventReport(event, { config: run.config, totalSteps: run.training.totalSteps }).forEach(say);
    if (event.type === 'step') diagnose(event).forEach(say);
  }

  const options: TrainOptions & ClientOptions = {
    ...{ output, resume, preset, layers, onEvent },
    async onStart(run) {
      interrupt = new Interrupt(run);
      await readLog(run);
    },
    async onEnd(run, error) {
      place = run.training.isWarmingUp ? 'in the warm-up' : `after step ${run.training.step}`;
      if (error instanceof SaveError) await rescueWeights(run).catch(() => undefined);
      interrupt?.release();
    },
  };
  const result = await train(host, { ...options, store }).catch((error: unknown) => {
    if (!(error instanceof ModelTooLarge)) throw error;
    const best = flags.fit ? modelSwitches(error.config, error.architecture).at(0) : undefined;
    if (!best) throw withSwitchAdvice(error);
    const notice = `${error.config.model_name_or_path} does not fit, so --fit sets:\n  ${asFlags(best.changes)}`;
    say(notice);
    return train(host, {
      ...options,
      layers: [...layers, { source: '--fit', values: best.changes }],
      notices: [notice],
    });
  });
  if (!result.isFinished) {
    process.exitCode = interrupt?.exitCode ?? process.exitCode;
    say(`Stopped ${place}. To go on: rollout train --output ${output} --resume`);
  }
  printResult(result.model);
  return { isFinished: result.isFinished, exitCode: interrupt?.exitCode };
}

export async function trainCommand(flags: TrainFlags, host = nodeHost(flags)): Promise<void> {
  const { output, resume } = flags;
  const store = await host.openStore(output, resume === true);
  if (!store.saved) requireConfig(flags);
  // The file of a run that was fitted no longer says what the run is.
  const isFitted = flags.fit && store.saved;
  if (isFitted && flags.config) say(`${output} goes on with its own config, so ${flags.config} is not read.`);
  const layers = await configLayers({ ...flags, preset: undefined, ...(isFitted && { config: undefined }) });
  await trainFolder(host, store, layers, flags);
}
