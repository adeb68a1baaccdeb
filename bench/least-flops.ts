/**
 * The arithmetic that a step cannot do without: a multiply-add is two operations, a prompt runs once for its group, and
 * the head runs only where a token is drawn.
 */
import { sum } from '../src/base/statistics.ts';
import { projectionModules } from '../src/model/tensor-names.ts';
import { mixerAt } from '../src/model/types.ts';
import { LORA, type StepProblem } from './step-problem.ts';

export interface LeastFlops {
  readonly sampling: number;
  /** The training pass, and its backward pass. */
  readonly update: number;
}

export function leastFlops(problem: StepProblem): LeastFlops {
  const { prompts, rolloutsPerPrompt, promptTokens, completionTokens, base } = problem;
  const { layers, heads, headWidth, width, vocabSize } = base.architecture;
  const eachLayer = Array.from({ length: layers }, (_, layer) => layer);
  const modules = eachLayer.flatMap((layer) => projectionModules(base.architecture, layer));
  const attending = eachLayer.filter((layer) => mixerAt(base.architecture, layer).kind === 'attention').length;
  // A rollout's last token is never an input.
  const own = completionTokens - 1;
  const tokens = prompts * (promptTokens + rolloutsPerPrompt * own);
  const upTo = (count: number): number => (count * (count + 1)) / 2;
  const keysSeen = prompts * (upTo(promptTokens) + rolloutsPerPrompt * (own * promptTokens + upTo(own)));

  const frozen = 2 * tokens * sum(modules.map(({ inputs, outputs }) => inputs * outputs));
  const adapters = 2 * tokens * LORA.rank * sum(modules.map(({ inputs, outputs }) => inputs + outputs));
  const attention = 4 * attending * keysSeen * heads * headWidth;
  const head = 2 * prompts * (1 + rolloutsPerPrompt * own) * width * vocabSize;
  const forward = frozen + adapters + attention + head;
  // A frozen matrix passes a gradient back. Every other product has one for each of its two operands.
  const backward = frozen + head + 2 * (adapters + attention);
  return { sampling: forward, update: forward + backward };
}
