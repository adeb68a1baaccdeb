/**
 * Another library's way to do the same work. Each runs a step as TRL does: a row for each rollout with its own copy of the
 * prompt, a KV cache for sampling, and logits only where a token was drawn.
 */
import { toFloat32 } from '../../src/model/dtypes.ts';
import { tensorNamed } from '../../src/model/safetensors.ts';
import type { HostTensor } from '../../src/model/types.ts';
import type { MatmulContender, MatmulProblem } from '../matmul-problem.ts';
import type { StepContender, StepProblem } from '../step-problem.ts';

export interface Peer {
  readonly name: string;
  /** Whether its step is written for Llama's layers alone. */
  readonly isLlamaOnly?: boolean;
  matmul?(problem: MatmulProblem): Promise<MatmulContender>;
  step(problem: StepProblem): Promise<StepContender>;
}

/** Automatic differentiation keeps every intermediate, about 100 kB for each token in each layer. This is about 4 GB. */
const TOKEN_LAYERS_AT_ONCE = 43_000;

/** The rollouts of each micro-batch, from and to. All have the same size. */
export function microBatches(problem: StepProblem): [first: number, end: number][] {
  const { prompts, rolloutsPerPrompt, promptTokens, completionTokens, base } = problem;
  const rollouts = prompts * rolloutsPerPrompt;
  const fitting = TOKEN_LAYERS_AT_ONCE / ((promptTokens + completionTokens) * base.architecture.layers);
  let size = Math.max(1, Math.min(rollouts, Math.floor(fitting)));
  while (rollouts % size) size--;
  return Array.from({ length: rollouts / size }, (_, i) => [i * size, (i + 1) * size]);
}

/** One at a time, in f32, since neither library has bf16. */
export async function* baseTensors({ base }: StepProblem): AsyncGenerator<[string, HostTensor]> {
  for (const name of base.weights.tensors.keys()) {
    const { shape, dtype } = tensorNamed(base.weights.tensors, name);
    yield [name, { shape, data: toFloat32(await base.weights.read(name), dtype) }];
  }
}

/** Cosines and sines, each [positions, 1, headWidth / 2]. */
export function ropeTables({ base, promptTokens, completionTokens }: StepProblem): HostTensor[] {
  const { ropeFrequencies } = base.architecture;
  const positions = Array.from({ length: promptTokens + completionTokens }, (_, position) => position);
  const angles = Float32Array.from(positions.flatMap((position) => ropeFrequencies.map((each) => position * each)));
  return [Math.cos, Math.sin].map((turn) => ({
    shape: [positions.length, 1, ropeFrequencies.length],
    data: angles.map(turn),
  }));
}

/** From [tokens, rollouts] to a list for each rollout. */
export function byRollout(values: ArrayLike<number>, rollouts: number): number[][] {
  const all = Array.from(values);
  return Array.from({ length: rollouts }, (_, rollout) => all.filter((_value, i) => i % rollouts === rollout));
}
