import { describe, expect, it } from 'vitest';
import { SMOLLM2_135M, SMOLLM2_360M } from '../../base/model-names.ts';
import { testGpu } from '../../gpu/testing.ts';
import { PRESETS } from '../../methods/registry.ts';
import { configOf } from '../testing.ts';
import { knownModel } from './known-models.ts';
import { lengthRange, type Lengths } from './lengths.ts';
import { measureSpeed, type Speed } from './speed.ts';
import { samplingTime, trainingTime, type TimeParts } from './time.ts';

const SPEED: Speed = { secondsPerFlop: 1e-10, secondsPerWeight: 0, secondsPerDispatch: 0, compileSeconds: 0 };
const LENGTHS: Lengths = { shared: 20, prompt: 200, reply: 100, drawn: 25, opening: 15, longestPrompt: 240 };
const SMALL = knownModel(SMOLLM2_135M)!.architecture;

function timeOf(changes: object = {}, architecture = SMALL): TimeParts {
  const config = configOf(PRESETS.smollm2.values, { max_steps: 100, sft_steps: 60, eval_steps: 10, ...changes });
  return trainingTime(config, architecture, LENGTHS, { train: 800, heldOut: 64 }, SPEED);
}

describe('the time of a run', () => {
  const base = timeOf();

  it('follows its steps, epochs, warm-up and held-out scoring', () => {
    expect(timeOf({ max_steps: -1, num_train_epochs: 3 }).steps / base.steps).toBeCloseTo(3);
    expect(timeOf({ sft_steps: 10 }).warmUp / timeOf({ sft_steps: 20 }).warmUp).toBeCloseTo(0.5);
    expect(timeOf({ sft_confidences: 'descending' }).warmUp).toBeLessThan(base.warmUp / 2);
    expect(timeOf({ closing_steps: 16 }).steps).toBeGreaterThan(base.steps);
    expect(timeOf({ grammar_loss_coef: 0 }).steps).toBeLessThan(base.steps);
    expect(timeOf({ eval_strategy: 'no' }).sampling / base.sampling).toBeCloseTo(2 / 11);
    expect(timeOf({ max_steps: 0, sft_steps: 0 })).toMatchObject({ steps: 0, warmUp: 0 });
  });

  it('grows with the model and with a KL term, and falls when rollouts are used again', () => {
    const larger = timeOf({ gpu_memory_gib: 8 }, knownModel(SMOLLM2_360M)!.architecture);
    expect(larger.steps / base.steps).toBeGreaterThan(2);
    expect(larger.steps / base.steps).toBeLessThan(3.5);
    expect(timeOf({ beta: 0.1 }).steps).toBeGreaterThan(1.15 * base.steps);
    expect(timeOf({ num_iterations: 4 }).steps).toBeLessThan(base.steps);
  });
});

it('counts a prompt once, however many samples it has', () => {
  const config = configOf(PRESETS.smollm2.values);
  const seconds = (prompts: number, samples: number): number =>
    samplingTime(config, SMALL, LENGTHS, { prompts, samples }, SPEED).sampling;
  expect(seconds(10, 10)).toBeLessThan(0.5 * seconds(100, 1));
  // Between two and four operations a parameter a token.
  expect(seconds(1, 1) / (320 * 106e6 * SPEED.secondsPerFlop)).toBeCloseTo(3, -0.3);
});

it('knows the length of a reply only where the grammar or the training fixes it', () => {
  const rows = [{ problem: 'A cough.', answers: ['Croup'] }];
  const longest = (changes: object, taught = false): 'fixed' | number => {
    const [least, most] = lengthRange(
      configOf(PRESETS.smollm2.values, { max_steps: 100, sft_steps: 60, ...changes }),
      rows,
      {
        taught,
      },
    );
    return least === most ? 'fixed' : most.reply;
  };
  expect([longest({}), longest({ constrained_decoding: false }, true)]).toEqual(['fixed', 'fixed']);
  expect([longest({ think_text: null }), longest({ constrained_decoding: false })]).toEqual([160, 160]);
});

it('measures a speed, and gives its buffers back', async () => {
  const gpu = await testGpu();
  const speed = await measureSpeed(gpu);
  expect(Object.values(speed).every(Number.isFinite)).toBe(true);
  expect(speed.secondsPerFlop).toBeGreaterThan(0);
  expect(gpu.allocatedBytes).toBe(0);
});
