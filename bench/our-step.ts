/** Our step, through the real training loop. */
import { resolveConfig } from '../src/runs/config/resolve.ts';
import type { TrainConfig } from '../src/config/keys.ts';
import { datasetOf } from '../src/data/dataset.ts';
import type { Gpu } from '../src/gpu/device.ts';
import type { Plan } from '../src/model/policy.ts';
import type { Progress } from '../src/rl/events.ts';
import type { Method } from '../src/rl/method.ts';
import { Training } from '../src/rl/training.ts';
import { ADAM, LORA, rewardOf, type StepContender, type StepOutcome, type StepProblem } from './step-problem.ts';

export interface OurStep extends StepContender {
  readonly plan: Plan;
}

function methodOf(problem: StepProblem): Method {
  return {
    messages: (row) => [{ role: 'user', content: row.problem }],
    warmUpTarget: () => [],
    score: (groups) => ({
      scores: groups.map(({ rollouts }) =>
        rollouts.map(({ completionIds }) => ({ rewards: {}, reward: rewardOf(problem, completionIds) })),
      ),
      metrics: {},
    }),
    evaluate: () => ({ metrics: {}, detail: undefined }),
  };
}

export async function ourStep(
  gpu: Gpu,
  problem: StepProblem,
  onProgress: (progress: Progress) => void,
  settings: Partial<TrainConfig> = {},
): Promise<OurStep> {
  const { base, adapter, promptIds, prompts, rolloutsPerPrompt, completionTokens } = problem;
  const values = {
    use_peft: true,
    lora_r: LORA.rank,
    lora_alpha: LORA.alpha,
    learning_rate: ADAM.learningRate,
    lr_scheduler_type: 'constant',
    num_generations: rolloutsPerPrompt,
    per_device_train_batch_size: prompts * rolloutsPerPrompt,
    max_completion_length: completionTokens,
    max_steps: 1_000_000,
    shuffle_dataset: false,
    ...settings,
  };
  const rows = promptIds.map((ids) => ({ problem: base.tokenizer.decode(ids), answers: [] }));
  const training = await Training.create({
    gpu,
    onProgress,
    model: base,
    config: resolveConfig([{ source: 'the benchmark', values }]).config,
    data: { train: datasetOf('random prompts', rows), heldOut: datasetOf('none', []) },
    method: methodOf(problem),
    initialWeights: { lora: LORA, tensors: adapter },
  });
  const events = training.run();

  async function step(): Promise<StepOutcome> {
    for (let next = await events.next(); !next.done; next = await events.next()) {
      if (next.value.type !== 'step' || next.value.step === 0) continue;
      await gpu.finish();
      const rollouts = next.value.groups.flatMap((group) => group.rollouts);
      return {
        completionIds: rollouts.map(({ completionIds }) => completionIds),
        logprobs: rollouts.map(({ logprobs }) => logprobs),
        gradNorm: next.value.metrics.grad_norm,
      };
    }
    throw new Error('The run has ended');
  }
  return { name: 'ours', plan: training.plan, step, dispose: () => training.dispose() };
}
