/** Our step, through the real training loop. */
import { datasetOf } from '../src/data/dataset.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { keepsReference, type TrainConfig } from '../src/methods/registry.ts';
import type { Plan } from '../src/model/policy.ts';
import type { Progress } from '../src/rl/events.ts';
import { Gate } from '../src/rl/gate.ts';
import { setUp } from '../src/rl/set-up.ts';
import { Trainer } from '../src/rl/trainer.ts';
import { resolveConfig } from '../src/runs/config/resolve.ts';
import { plainTask } from '../src/tasks/plain.ts';
import type { Task } from '../src/tasks/task.ts';
import { contenderOn } from './report.ts';
import { ADAM, LORA, rewardOf, type StepContender, type StepOutcome, type StepProblem } from './step-problem.ts';

export interface OurStep extends StepContender {
  readonly plan: Plan;
}

function taskOf(problem: StepProblem): Task {
  return {
    ...plainTask({ system_prompt: null }),
    score: ({ completionIds = [] }) => ({ accuracy: rewardOf(problem, completionIds) }),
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
    reward_funcs: ['accuracy'],
    scale_rewards: 'none',
    ...settings,
  };
  const rows = promptIds.map((ids) => ({ problem: base.tokenizer.decode(ids), answers: [] }));
  const { config } = resolveConfig([{ source: 'the benchmark', values }]);
  const gate = new Gate();
  const run = await setUp(
    {
      ...{ config, onProgress, model: base, task: taskOf(problem), rewards: {}, hooks: {} },
      data: { train: datasetOf('random prompts', rows), heldOut: datasetOf('none', []) },
      keepsReference: keepsReference(config),
      requestGpu: () => Promise.resolve(gpu),
      initialWeights: { lora: LORA, tensors: adapter },
    },
    gate,
  );
  const trainer = new Trainer(run, gate);
  const events = trainer.events();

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
  return { name: contenderOn(gpu), plan: run.plan!, step, dispose: () => trainer.dispose() };
}
