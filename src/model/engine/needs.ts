/** What an engine needs of memory. It is apart from the engine, so that an estimate loads no kernel. */
import type { PolicyOptions } from '../policy.ts';
import type { Architecture, HostTensors } from '../types.ts';
import { DEFAULT_BUDGET_BYTES } from './budget.ts';
import { layOut } from './layout.ts';
import { planMemory } from './plan.ts';
import { savedBanks, type Bank } from './weights.ts';

/** For an engine that only samples and scores. It has no room for gradients, and its weights keep their stored type. */
export interface FrozenOptions extends Omit<PolicyOptions, 'seed' | 'reference'> {
  readonly learns: false;
  /** The values of `lora`. */
  readonly adapter?: HostTensors;
}

type BudgetOptions = Omit<PolicyOptions, 'seed'> | FrozenOptions;

export function banksOf(options: BudgetOptions): Bank[] {
  return 'learns' in options ? ['values'] : ['values', 'gradients', ...savedBanks(options)];
}

/** Refuses, from its config alone, a model that would not fit the budget even if it were stored in 16 bits. */
export function checkBudget(architecture: Architecture, options: BudgetOptions, addressableBytes?: number): void {
  const limits = {
    budgetBytes: options.budgetBytes ?? DEFAULT_BUDGET_BYTES,
    maxBufferBytes: Infinity,
    addressableBytes,
  };
  planMemory(
    layOut(architecture, () => 'bf16', options),
    banksOf(options).length,
    options.workload,
    limits,
  );
}
