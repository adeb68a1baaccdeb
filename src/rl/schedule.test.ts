import { expect, it } from 'vitest';
import { resolveConfig } from '../runs/config/resolve.ts';
import { learningRate, scheduleOf } from './schedule.ts';

const configOf = (values: object) => resolveConfig([{ source: 'test', values }]).config;

it.each([
  [{ lr_scheduler_type: 'linear', warmup_ratio: 0.3 }, [0, 0.5, 1, 0.75, 0.5, 0.25]],
  [{ lr_scheduler_type: 'cosine', warmup_steps: 3, warmup_ratio: 0.9 }, [0, 1 / 3, 2 / 3, 1, 0.75, 0.25]],
  [
    { lr_scheduler_type: 'cosine_with_min_lr', warmup_steps: 3, lr_scheduler_kwargs: { min_lr_rate: 0.2 } },
    [0, 1 / 3, 2 / 3, 1, 0.8, 0.4],
  ],
  [
    {
      lr_scheduler_type: 'cosine_with_min_lr',
      warmup_steps: 3,
      learning_rate: 0.5,
      lr_scheduler_kwargs: { min_lr: '1e-1' },
    },
    [0, 1 / 6, 1 / 3, 0.5, 0.4, 0.2],
  ],
  [{ lr_scheduler_type: 'constant_with_warmup', warmup_steps: 2 }, [0, 0.5, 1, 1, 1, 1]],
  [{ lr_scheduler_type: 'constant', warmup_steps: 2 }, [1, 1, 1, 1, 1, 1]],
])('follows the schedule %j', (values, expected) => {
  const config = configOf({ learning_rate: 1, ...values });
  expect(expected.map((_, step) => learningRate(config, step, 6))).toEqual(
    expected.map((rate) => expect.closeTo(rate, 9)),
  );
});

it('counts steps from epochs, whole batches and reuse', () => {
  const batch = { per_device_train_batch_size: 4, gradient_accumulation_steps: 2, num_generations: 4 };
  const config = configOf({ ...batch, steps_per_generation: 6, num_iterations: 2, num_train_epochs: 1.5 });
  expect(scheduleOf(config, 20)).toMatchObject({
    promptsPerBatch: 6,
    updatesPerBatch: 6,
    stepsPerEpoch: 18,
    totalSteps: 27,
  });
});
