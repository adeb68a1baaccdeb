import { REFERENCE_STEP, stepProblem, type StepProblem } from './step-problem.ts';

/** Every part of a step, in a moment. */
export function tinyStep(model = REFERENCE_STEP.model): StepProblem {
  const cut = { layers: 1, vocabSize: 64, width: 32, mlpWidth: 48, heads: 4, kvHeads: 2 };
  return stepProblem({
    ...REFERENCE_STEP,
    model,
    cut,
    prompts: 2,
    rolloutsPerPrompt: 2,
    promptTokens: 5,
    completionTokens: 3,
  });
}
