/** Whether a run fits its budget, by the engine's own planner, from the model's dimensions alone. */
import { InputError } from '../../base/errors.ts';
import { keepsReference, type TrainConfig } from '../../methods/registry.ts';
import { parameterCount } from '../../model/download-size.ts';
import { sureBudget } from '../../model/engine/budget.ts';
import { checkBudget } from '../../model/engine/needs.ts';
import { layOut, type WeightLayout } from '../../model/engine/layout.ts';
import { leastBytesOf, planMemory, type Plan } from '../../model/engine/plan.ts';
import type { Architecture } from '../../model/types.ts';
import { memoryOptions, workloadOf } from '../../rl/workload.ts';

export interface MemoryVerdict {
  readonly fits: boolean;
  /** Of the smallest plan that could do the work. */
  readonly leastBytes: number;
  readonly budgetBytes: number;
  readonly parameters: number;
}

export class ModelTooLarge extends InputError {
  constructor(
    message: string,
    readonly config: TrainConfig,
    readonly architecture: Architecture,
  ) {
    super(message);
  }
}

/** So that gigabytes are not downloaded only to be refused. */
export function checkModelFits(config: TrainConfig, architecture: Architecture, addressableBytes?: number): void {
  const workload = { sequenceLength: 1 + config.max_completion_length, rollouts: 1, trainingTokens: 1 };
  // What it refuses is no matter of size.
  layoutFor(config, architecture);
  try {
    checkBudget(architecture, { ...memoryOptions(config, keepsReference(config)), workload }, addressableBytes);
  } catch (error) {
    // A switch looks for what fits the budget.
    throw error instanceof InputError && !addressableBytes
      ? new ModelTooLarge(error.message, config, architecture)
      : error;
  }
}

/** Frozen weights are taken to be 16-bit, as nearly all on the Hub are. */
export function layoutFor(config: TrainConfig, architecture: Architecture): WeightLayout {
  return layOut(architecture, () => 'bf16', memoryOptions(config, false));
}

/** Values, gradients, Adam's two moments, and any reference policy. */
function banksOf(config: TrainConfig): number {
  return keepsReference(config) ? 5 : 4;
}

/** The plan within the config's budget or, where there is none, the smallest that could do the work. */
export function planFor(
  config: TrainConfig,
  architecture: Architecture,
  promptTokens: number,
  heldOutRows = config.eval_sample_size,
): Plan {
  const layout = layoutFor(config, architecture);
  const banks = banksOf(config);
  const sequenceLength = promptTokens + config.max_completion_length;
  const workload = workloadOf(config, sequenceLength, heldOutRows);
  const budgetBytes = Math.max(sureBudget(config.gpu_memory_gib), leastBytesOf(layout, banks, sequenceLength));
  return planMemory(layout, banks, workload, { budgetBytes, maxBufferBytes: Infinity });
}

/** With the default prompt of one token, the verdict is the one that a run gives before it downloads weights. */
export function memoryVerdict(config: TrainConfig, architecture: Architecture, promptTokens = 1): MemoryVerdict {
  const leastBytes = leastBytesOf(
    layoutFor(config, architecture),
    banksOf(config),
    promptTokens + config.max_completion_length,
  );
  const budgetBytes = sureBudget(config.gpu_memory_gib);
  return { fits: leastBytes <= budgetBytes, leastBytes, budgetBytes, parameters: parameterCount(architecture) };
}

/** Of rollouts that all run to the length limit. A group shares its prompt. */
function rolloutsAtOnce(config: TrainConfig, { slots, wave, sequenceLength }: Plan): number {
  const { max_completion_length: own, num_generations: group } = config;
  const prompt = sequenceLength - own;
  let rollouts = 1;
  while (rollouts < wave && Math.ceil((rollouts + 1) / group) * prompt + (rollouts + 1) * own <= slots) rollouts++;
  return rollouts;
}

/** A pass of decoding reads every weight, so with fewer rows than this its time hardly falls. */
const FULL_WAVE = 16;

/** For a plan that would decode few rollouts at a time. */
export function narrowWaveNotice(config: TrainConfig, architecture: Architecture, plan: Plan): string | undefined {
  const wanted = Math.min(FULL_WAVE, workloadOf(config, plan.sequenceLength, 0).rollouts);
  const atOnce = rolloutsAtOnce(config, plan);
  if (atOnce > wanted / 2) return undefined;
  const promptTokens = plan.sequenceLength - config.max_completion_length;
  const within = (gib: number): Plan => planFor({ ...config, gpu_memory_gib: gib }, architecture, promptTokens);
  let gib = Math.floor(plan.bytes / 2 ** 30) + 1;
  while (rolloutsAtOnce(config, within(gib)) < wanted) gib = Math.ceil(1.1 * gib);
  return (
    `Memory holds only ${atOnce} ${atOnce > 1 ? 'replies' : 'reply'} of ${config.max_completion_length} tokens at a time, so long ones will be slow. ` +
    `gpu_memory_gib: ${gib} would hold ${rolloutsAtOnce(config, within(gib))}, if the device has that much. A lower max_completion_length helps too.`
  );
}
