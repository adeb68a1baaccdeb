/** What a config asks of its policy, for a run and for an estimate of one. */
import type { SharedConfig } from '../config/keys.ts';
import { sureBudget } from '../model/engine/budget.ts';
import type { Workload } from '../model/policy.ts';
import type { LoraConfig } from '../model/types.ts';
import { scheduleOf } from './schedule.ts';

/** The settings that decide how much memory the weights take, and may take. */
export function memoryOptions(
  config: SharedConfig,
  reference: boolean,
): { lora?: LoraConfig; inFourBits: boolean; reference: boolean; budgetBytes: number } {
  const { lora_r: rank, lora_alpha: alpha, use_rslora: rankStabilised, lora_target_modules: targets } = config;
  const lora = config.use_peft ? { rank, alpha, rankStabilised, targets } : undefined;
  return { lora, inFourBits: config.load_in_4bit, reference, budgetBytes: sureBudget(config.gpu_memory_gib) };
}

/** The most that a run will ask of its policy. */
export function workloadOf(config: SharedConfig, sequenceLength: number, heldOutRows: number): Workload {
  const { promptsPerBatch, rolloutsPerUpdate } = scheduleOf(config, 1);
  return {
    sequenceLength,
    rollouts: Math.max(promptsPerBatch * config.num_generations, heldOutRows * config.num_generations_eval),
    trainingTokens: sequenceLength * Math.max(rolloutsPerUpdate, config.sft_steps > 0 ? config.sft_batch_size : 0),
  };
}
