/** What a run's checkpoint holds beside its model's files. */
import { z } from 'zod';
import type { OutputFile } from '../../../base/bytes.ts';
import { InputError } from '../../../base/errors.ts';
import { neededFile, readVersioned, versionedFile } from '../../../model/file-contents.ts';
import { openSafetensors, readAll, safetensorsFile } from '../../../model/safetensors.ts';
import type { HostTensor, ModelFiles } from '../../../model/types.ts';
import type { OptimiserState } from '../compute/optimiser.ts';
import type { PretrainerState } from '../compute/pretrainer.ts';
import type { PolicyTrainerState } from '../compute/trainer.ts';
import { Replay } from '../replay.ts';
import type { Backend } from '../types.ts';
import { parameterCount, widthsOf } from '../weights.ts';
import { tableSlotsOf } from './encoder.ts';
import type { Beginning, Prepared } from './prepare.ts';
import type { TableSettings } from './settings.ts';
import { readEncoder } from './table-model.ts';

export interface RunState {
  readonly backend: Backend;
  /** Step 0 has been reported once there is a trainer. */
  readonly progress: PretrainerState | PolicyTrainerState;
}

const STATE_FILE = 'checkpoint.json';
const TENSORS_FILE = 'optimizer.safetensors';
const CHECKPOINT_VERSION = 1;

/** These change nothing that the run has learned so far. Under `lr_decay`, a new length gives new rates from there on. */
const FREE_SETTINGS: readonly (keyof TableSettings)[] = ['max_updates', 'n_iterations', 'eval_steps', 'device'];

const count = z.int().nonnegative();
const fileSchema = z.object({
  step: count,
  state: z.object({
    backend: z.enum(['cpu', 'webgpu']),
    /** Null once pretraining is over. */
    pretraining_epoch: count.nullable(),
    adam_steps: z.object({ policy: count, classifier: count }),
    data_sha256: z.string(),
    parting: z.enum(['copies', 'rows']).default('rows'),
    settings: z.record(z.string(), z.unknown()),
  }),
});

const vector = (data: Float32Array): HostTensor => ({ shape: [data.length], data });

function optimiserTensors(role: string, { weights, mean, square }: OptimiserState): [string, HostTensor][] {
  return Object.entries({ weights, mean, square }).map(([name, data]) => [`${role}.${name}`, vector(data)]);
}

export function stateFiles({ backend, progress }: RunState, { digest, parting, settings }: Prepared): OutputFile[] {
  const trainer = 'updates' in progress ? progress : undefined;
  const tensors = new Map(optimiserTensors('classifier', progress.classifier));
  if (trainer) {
    for (const [name, tensor] of optimiserTensors('policy', trainer.policy)) tensors.set(name, tensor);
    tensors.set('target.weights', vector(trainer.target));
    tensors.set('policy.replay', trainer.policyReplay).set('classifier.replay', trainer.classifierReplay);
  }
  const contents: z.input<typeof fileSchema> = {
    step: trainer?.updates ?? 0,
    state: {
      backend,
      pretraining_epoch: 'epoch' in progress ? progress.epoch : null,
      adam_steps: { policy: trainer?.policy.steps ?? 0, classifier: progress.classifier.steps },
      data_sha256: digest,
      parting,
      settings,
    },
  };
  return [safetensorsFile(TENSORS_FILE, tensors), versionedFile(STATE_FILE, CHECKPOINT_VERSION, contents)];
}

function checkSameRun(name: string, saved: z.output<typeof fileSchema>['state'], { digest, settings }: Prepared): void {
  const changes = Object.entries(settings)
    .filter(([key, value]) => !FREE_SETTINGS.some((free) => free === key) && saved.settings[key] !== value)
    .map(([key, value]) => `${key} was ${JSON.stringify(saved.settings[key])}, not ${JSON.stringify(value)}`);
  if (changes.length > 0) throw new InputError(`${name}: this run began with other settings: ${changes.join('; ')}.`);
  if (saved.data_sha256 !== digest)
    throw new InputError(`${name}: the rows or the slots have changed since this run began.`);
}

async function readStateFile(files: ModelFiles): Promise<z.output<typeof fileSchema>> {
  return readVersioned(await neededFile(files, STATE_FILE), CHECKPOINT_VERSION, fileSchema);
}

export async function readBeginning(files: ModelFiles): Promise<Beginning> {
  const { state } = await readStateFile(files);
  return { parting: state.parting, slots: tableSlotsOf(await readEncoder(files)) };
}

export async function readState(files: ModelFiles, prepared: Prepared): Promise<RunState> {
  const { step, state } = await readStateFile(files);
  checkSameRun(files.name, state, prepared);
  const source = await neededFile(files, TENSORS_FILE);
  const tensors = await readAll(await openSafetensors(source));
  const tensor = (name: string, width: number): HostTensor => {
    const found = tensors.get(name);
    if (found?.shape.at(-1) === width && found.data.every(Number.isFinite)) return found;
    throw new InputError(`${source.name}: ${name} is absent or damaged, so the run cannot go on from here.`);
  };
  const { layout } = prepared.train;
  const widths = widthsOf(layout, prepared.config);
  const optimiser = (role: keyof typeof widths): OptimiserState => {
    const part = (name: string): Float32Array => tensor(`${role}.${name}`, parameterCount(widths[role])).data;
    return { weights: part('weights'), mean: part('mean'), square: part('square'), steps: state.adam_steps[role] };
  };

  const { backend, pretraining_epoch: epoch } = state;
  const classifier = optimiser('classifier');
  if (epoch !== null) return { backend, progress: { epoch, classifier } };
  const slotCount = layout.names.length;
  const progress = {
    updates: step,
    policy: optimiser('policy'),
    classifier,
    target: tensor('target.weights', classifier.weights.length).data,
    policyReplay: tensor('policy.replay', Replay.width(slotCount, slotCount + 1)),
    classifierReplay: tensor('classifier.replay', Replay.width(slotCount, 0)),
  };
  return { backend, progress };
}
