import { describe, expect, it, vi } from 'vitest';
import { datasetOf } from '../data/dataset.ts';
import { Cpu } from '../cpu/device.ts';
import type { MatmulChoices } from '../gpu/kernels/matmul/choices.ts';
import { testGpu } from '../gpu/testing.ts';
import { Engine } from '../model/engine/engine.ts';
import { characterTokenizer, toyModel } from '../model/testing/toy-model.ts';
import { configOf, testTrainer } from '../runs/testing.ts';
import { plainTask } from '../tasks/plain.ts';
import type { Group, Task } from '../tasks/task.ts';
import type { TrainingEvent } from './events.ts';
import type { TrainerOptions } from './set-up.ts';

const model = {
  ...toyModel(),
  tokenizer: characterTokenizer,
  files: { name: 'random', open: async () => undefined },
};
const rowsOf = (...problems: string[]) => problems.map((problem) => ({ problem, answers: ['b'] }));
const data = {
  train: datasetOf('rows', rowsOf('one', 'two', 'three', 'four', 'a long fifth')),
  heldOut: datasetOf('held', rowsOf('six')),
};

/** Pays for the letter b. */
const task: Task = {
  ...plainTask({ system_prompt: null }),
  grammar: () => [
    { kind: 'literal', text: '[' },
    { kind: 'choice', options: ['a', 'b', 'c', 'dd'] },
    { kind: 'literal', text: ']' },
  ],
  describe: (reply) => ({ valid: /^\[\w+\]$/.test(reply), answers: [] }),
  warmUpTarget: () => ['[', 'c', ']'],
  score: ({ text }) => ({ accuracy: Number(text === '[b]') }),
  evaluate: (groups) => ({
    metrics: { hits: groups[0].rollouts.filter(({ text }) => text === '[b]').length },
    detail: 'detail',
  }),
};

/** A reward in place of the task's own. */
function paying(value: (group: Group, index: number, rollout: number) => number): Partial<TrainerOptions> {
  const score = (groups: readonly Group[]) => ({
    values: groups.map((group, index) => group.rollouts.map((_, rollout) => value(group, index, rollout))),
  });
  return { rewards: { accuracy: { score } } };
}

const base = {
  reward_funcs: ['accuracy'],
  per_device_train_batch_size: 16,
  num_generations: 8,
  max_completion_length: 6,
  learning_rate: 0.01,
  max_steps: 4,
  temperature: 2,
  // So that every gradient comes from a reward.
  grammar_loss_coef: 0,
};

function create(values: object, options: Partial<TrainerOptions> = {}) {
  return testTrainer({ model, data, task, ...options, config: configOf({ ...base, ...values }) });
}

type Training = Awaited<ReturnType<typeof create>>;

async function weightsOf({ trainer, gate }: Training) {
  await gate.idle();
  return trainer.run.policy.trainedWeights();
}

/** As a checkpoint would give it back. */
async function snapshotOf({ trainer }: Training) {
  const snapshot = await trainer.snapshot();
  trainer.dispose();
  return { ...snapshot, state: JSON.parse(JSON.stringify(snapshot.state)) };
}

async function finish(training: Training) {
  const events: TrainingEvent[] = [];
  for await (const event of training.events) events.push(event);
  const weights = await weightsOf(training);
  training.trainer.dispose();
  const steps = events.filter((event) => event.type === 'step');
  return { events, steps, metrics: steps.map((step) => step.metrics), weights };
}

const run = async (values: object, options?: Partial<TrainerOptions>) => finish(await create(values, options));

describe('a run', () => {
  it('learns what is rewarded, and scores held-out rows first, last and on schedule', async () => {
    const { steps, metrics } = await run({
      max_steps: 25,
      eval_strategy: 'steps',
      eval_steps: 10,
      num_generations_eval: 40,
    });
    expect(steps.filter(({ evaluation }) => evaluation).map(({ step }) => step)).toEqual([0, 10, 20, 25]);
    expect(metrics[0].eval_hits).toBeLessThan(20);
    expect(metrics[25].eval_hits).toBeGreaterThan(32);
  });

  it('gives a reward the first groups, in order, while later ones are still being written', async () => {
    const [early, scored]: Group[][] = [[], []];
    const scoreEarly = async (group: Group) => void early.push(group);
    const { rewards } = paying((group) => (scored.includes(group) || scored.push(group), 0));
    const openPolicy: TrainerOptions['openPolicy'] = async (given, options) =>
      Engine.create(await testGpu(), given, { ...options, sizes: { wave: 8 } });
    const values = { max_steps: 1, per_device_train_batch_size: 24 };
    await run(values, { openPolicy, rewards: { accuracy: { ...rewards!.accuracy, scoreEarly } } });
    expect(early.map((group) => scored.indexOf(group) - scored.indexOf(early[0]))).toEqual([0, 1]);
  });

  it('logs forced tokens with log-probability 0, and counts them in no mean', async () => {
    const { steps } = await run({ max_steps: 1 });
    const rollouts = steps[1].groups.flatMap((group) => group.rollouts);
    for (const { logprobs, allowedIds, completionIds, lossMask } of rollouts) {
      expect(lossMask).toEqual(completionIds.map((_, i) => Number(i === 1)));
      expect(allowedIds).toEqual(completionIds.map((id, i) => (i === 1 ? characterTokenizer.encode('abcd') : [id])));
      expect(logprobs.map((logprob) => logprob < 0)).toEqual(completionIds.map((_, i) => i === 1));
    }
    expect(steps[1].metrics.entropy).toBeCloseTo(
      rollouts.reduce((total, { meanEntropy }) => total + meanEntropy, 0) / 16,
      4,
    );
  });

  it('measures KL from the weights after the warm-up', async () => {
    const { events, metrics } = await run({ sft_steps: 3, sft_learning_rate: 0.003, beta: 0.1, use_peft: true });
    const losses = events.flatMap((event) => (event.type === 'warm-up' ? [event.loss] : []));
    expect(losses[2]).toBeLessThan(losses[0]);
    expect(metrics[1].kl).toBe(0);
    expect(metrics[4].kl).toBeGreaterThan(1e-4);
  });

  it("trips GSPO's narrow clip by real change only", async () => {
    const { steps, metrics } = await run({
      importance_sampling_level: 'sequence',
      loss_type: 'grpo',
      epsilon: 3e-4,
      num_iterations: 2,
    });
    expect(steps.map(({ groups }) => groups.length)).toEqual([0, 2, 0, 2, 0]);
    expect(metrics.slice(1).map((line) => line['clip_ratio/region_mean'] > 0)).toEqual([false, true, false, true]);
  });

  it('has no gradient and no NaN when every completion is masked as truncated', async () => {
    const { metrics } = await run({
      max_completion_length: 3,
      mask_truncated_completions: true,
      beta: 0.1,
      entropy_coef: 0.1,
    });
    expect(metrics[1]).toMatchObject({ grad_norm: 0, loss: 0, kl: 0, 'completions/clipped_ratio': 1 });
  });

  it('has the same gradient however a step is split into micro-batches', async () => {
    const whole = await run({ entropy_coef: 0.1, max_steps: 1 });
    const split = await run({
      entropy_coef: 0.1,
      max_steps: 1,
      per_device_train_batch_size: 2,
      gradient_accumulation_steps: 8,
    });
    expect(split.weights).toEqual(whole.weights);
  });

  it('drops over-long prompts and counts them, and sees each of the rest once an epoch', async () => {
    const { events, steps } = await run({ max_prompt_length: 5, max_steps: 2 });
    expect(events[0]).toEqual({ type: 'notice', text: expect.stringContaining('rows: dropped 1 of 5 prompts') });
    expect(steps.flatMap(({ groups }) => groups.map(({ row }) => row.problem)).sort()).toEqual([
      'four',
      'one',
      'three',
      'two',
    ]);
    await expect(create({ max_prompt_length: 2 })).rejects.toThrow(/rows: every prompt is longer.*shortest has 3/);
  });

  it('drops over-long warm-up targets and counts them, instead of planning memory for them', async () => {
    const values = { sft_steps: 1, sft_batch_size: 5, max_prompt_length: 20, max_steps: 0 };
    const wordy: Task = { ...task, warmUpTarget: ({ problem }) => [problem === 'two' ? 'x'.repeat(9999) : 'x'] };
    const training = await create(values, { task: wordy });
    expect(training.trainer.run.plan?.sequenceLength).toBe(18);
    expect((await finish(training)).events[0]).toEqual({
      type: 'notice',
      text: expect.stringContaining('rows: dropped 1 of 5 warm-up targets'),
    });
    const endless = { ...task, warmUpTarget: () => ['x'.repeat(30)] };
    await expect(create(values, { task: endless })).rejects.toThrow(/rows: every warm-up target is longer.*26 tokens/);
  });

  it('says when held-out prompts are also trained on', async () => {
    const leaky = { ...data, heldOut: datasetOf('held', rowsOf('six', 'two')) };
    const { events } = await run({ max_steps: 0 }, { data: leaky });
    expect(events[0]).toEqual({
      type: 'notice',
      text: expect.stringContaining('held: 1 of 2 held-out prompts are also'),
    });
  });

  it('names the labels that are scored as one', async () => {
    const train = datasetOf('rows', [...rowsOf('one', 'two', 'three'), { problem: 'four', answers: ['B.'] }]);
    const { events } = await run({ max_steps: 0 }, { data: { ...data, train } });
    expect(events[0]).toEqual({ type: 'notice', text: expect.stringContaining('"b" = "B."') });
  });

  it('resumes exactly from the middle of a reused batch', async () => {
    const values = {
      sft_steps: 1,
      beta: 0.1,
      steps_per_generation: 2,
      num_iterations: 2,
      max_steps: 6,
      use_peft: true,
    };
    const first = await create(values);
    for await (const event of first.events) if (event.type === 'step' && event.step === 3) break;
    const resumed = await run(values, { resumeFrom: await snapshotOf(first) });
    const straight = await run(values);
    expect(resumed.metrics).toEqual(straight.metrics.slice(4));
    expect(resumed.weights).toEqual(straight.weights);
  });

  const unaided = async (initialWeights, opening = '[') => {
    const free = { task: { ...task, grammar: () => undefined }, initialWeights };
    const { steps } = await run({ max_steps: 1, temperature: 1 }, free);
    return steps[1].groups.flatMap(({ rollouts }) => rollouts).filter(({ text }) => text.startsWith(opening)).length;
  };

  it('learns to write what is rewarded with no grammar, under the default grammar loss', async () => {
    const values = { max_steps: 25, temperature: 1, lr_scheduler_type: 'constant' };
    expect(await unaided((await run(values)).weights, '[b]')).toBeLessThan(4);
    expect(await unaided((await run({ ...values, grammar_loss_coef: undefined })).weights, '[b]')).toBeGreaterThan(10);
  });

  it('teaches the forced tokens in its closing steps, and resumes exactly from among them', async () => {
    const values = { max_steps: 2, temperature: 1, closing_steps: 16, closing_learning_rate: 0.02 };
    const straight = await run(values);
    expect(await unaided((await run({ ...values, closing_steps: 0 })).weights)).toBeLessThan(4);
    expect(await unaided(straight.weights)).toBeGreaterThan(10);

    const first: Training = await create(values, {
      onProgress: ({ phase, done }) => phase === 'closing' && done === 5 && first.gate.stop(),
    });
    for await (const event of first.events) expect(event.type).toBe('step');
    expect(first.trainer.isComplete).toBe(false);
    const resumed = await run(values, { resumeFrom: await snapshotOf(first) });
    expect(resumed.metrics).toEqual(straight.metrics.slice(-1));
    expect(resumed.weights).toEqual(straight.weights);
  });

  it('skips flat groups, and takes the step that it would take with them', async () => {
    const oneFlat = paying((_, group, rollout) => group * rollout);
    const accumulate = vi.spyOn(Engine.prototype, 'accumulateGradients');
    const trained = (): number => accumulate.mock.lastCall![0].filter((each) => each.completionIds.length > 0).length;
    const skipping = await run({ max_steps: 1 }, oneFlat);
    expect(trained()).toBe(8);
    // A bonus too small to matter, which every rollout has a share in.
    const whole = await run({ max_steps: 1, entropy_coef: 1e-12 }, oneFlat);
    expect(trained()).toBe(16);
    for (const key of ['grad_norm', 'loss', 'entropy'])
      expect(skipping.metrics[1][key], key).toBeCloseTo(whole.metrics[1][key], 4);
  });

  it('learns on 4-bit weights, which take less memory', async () => {
    const wide = { ...model, ...toyModel({ hidden_size: 32, intermediate_size: 64 }) };
    const values = { use_peft: true, max_steps: 25, eval_sample_size: 1, num_generations_eval: 40 };
    const gpu = await testGpu();
    const plain = await create(values, { model: wide });
    const plainBytes = gpu.allocatedBytes;
    plain.trainer.dispose();
    const training = await create({ ...values, load_in_4bit: true }, { model: wide });
    expect(gpu.allocatedBytes).toBeLessThan(plainBytes);
    const { metrics } = await finish(training);
    expect(metrics[25].eval_hits).toBeGreaterThan(Math.max(32, metrics[0].eval_hits));
    expect(() => create({ load_in_4bit: true, use_peft: false })).toThrow('load_in_4bit needs use_peft');
  });
});

describe('kernel_variants', () => {
  const variantsOf = async (values: object, timed: MatmulChoices, options?: Partial<TrainerOptions>) => {
    const gpu = await testGpu();
    gpu.matmulChoices = timed;
    const training = await create(values, options);
    const [snapshot, used] = [await snapshotOf(training), gpu.matmulChoices];
    gpu.matmulChoices = {};
    return { snapshot, used };
  };

  it("puts pinned ones before a checkpoint's, and those before the timed ones", async () => {
    const { snapshot, used } = await variantsOf({}, { few: 'split4x4' });
    expect(used.few).toBe('split4x4');
    const resumed = { resumeFrom: snapshot };
    expect((await variantsOf({}, { few: 'split8x4' }, resumed)).used.few).toBe('split4x4');
    expect((await variantsOf({ kernel_variants: 'few=columns8x16' }, {}, resumed)).used).toEqual({
      few: 'columns8x16',
    });
    expect((await variantsOf({ kernel_variants: 'default' }, { few: 'split4x4' })).used).toEqual({});
  });

  it('names a pair that does not exist', async () => {
    await expect(create({ kernel_variants: 'one=split1x4 many=split1x4' })).rejects.toThrow(
      'kernel_variants: there is no many=split1x4.',
    );
  });
});

describe('the filter', () => {
  const FILTER = { std_filter_beta: 0.5, filter_ema_start_step: 1, filter_start_step: 2, max_steps: 6 };
  const some = paying(({ row }, _, rollout) => (['one', 'two', 'three'].includes(row.problem) ? rollout % 2 : 0));

  it('drops flat groups, refills the batch, and resumes exactly', async () => {
    const values = { ...FILTER, shuffle_dataset: false };
    const straight = await run(values, some);
    for (const { groups } of straight.steps.slice(2)) {
      expect(groups.map(({ row }) => row.problem)).toEqual(
        [1, 2].map(() => expect.stringMatching(/^(one|two|three)$/)),
      );
    }
    expect(straight.metrics.some((metrics) => metrics['filter/rounds'] > 1)).toBe(true);

    const first = await create(values, some);
    for await (const event of first.events) if (event.type === 'step' && event.step === 3) break;
    const resumed = await run(values, { ...some, resumeFrom: await snapshotOf(first) });
    expect(resumed.metrics).toEqual(straight.metrics.slice(4));
    expect(resumed.weights).toEqual(straight.weights);
  });

  it('gives up after filter_max_rounds, and says so', async () => {
    const values = { ...FILTER, std_filter_beta: 5, filter_max_rounds: 3, max_steps: 2, shuffle_dataset: false };
    const { metrics, events, weights } = await run(values, some);
    expect(metrics[2]).toMatchObject({ 'filter/rounds': 3, 'filter/shortfall': 2, 'filter/kept_ratio': 0 });
    expect(JSON.stringify(events.filter(({ type }) => type === 'notice'))).toContain('After 3 rounds');
    expect(weights).toEqual((await run({ ...values, max_steps: 1 }, some)).weights);
  });
});

describe('the controls', () => {
  /** Calls `act` once, in the middle of the third update. */
  async function interrupted(act: (training: Training) => void) {
    let acted = false;
    const training: Training = await create(
      { beta: 0.1, lr_scheduler_type: 'constant' },
      {
        onProgress: ({ phase }) => {
          if (phase !== 'updating' || training.trainer.step !== 2 || acted) return;
          acted = true;
          act(training);
        },
      },
    );
    return finish(training);
  }
  const plain = (max_steps: number) => run({ beta: 0.1, lr_scheduler_type: 'constant', max_steps });

  it("gives the last step's weights while paused, even during the reference pass, and then ends as if never paused", async () => {
    let held;
    const result = await interrupted((training) => {
      training.gate.pause();
      held = weightsOf(training).finally(() => training.gate.resume());
    });
    expect(await held).toEqual((await plain(2)).weights);
    expect(result.weights).toEqual((await plain(4)).weights);
  });

  it('gives the trained weights, not the reference, when it is stopped in the middle of reading them', async () => {
    let held;
    await interrupted((training) => {
      training.gate.pause();
      const spy = vi.spyOn(Cpu.prototype, 'read').mockImplementationOnce(function (this: Cpu, ...args) {
        spy.mockRestore();
        training.gate.stop();
        return this.read(...args);
      });
      held = weightsOf(training);
    });
    expect(await held).toEqual((await plain(2)).weights);
  });

  it('stops without applying half an update', async () => {
    const result = await interrupted((training) => training.gate.stop());
    expect(result.steps.at(-1)?.step).toBe(2);
    expect(result.weights).toEqual((await plain(2)).weights);
  });
});
