import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { resolveConfig } from '../config.ts';
import { OPTIONS, signCases, SMALL, testBackend } from '../testing.ts';
import { chooseDevice } from './choose-device.ts';
import { openDevice } from './device.ts';
import { PolicyTrainer } from './trainer.ts';

describe('the CPU backend', () => {
  testBackend('cpu');

  it("multiplies as TensorFlow.js's own kernel does", async () => {
    const device = (await openDevice('cpu'))!;
    const size = fc.integer({ min: 1, max: 9 });
    const switches = fc.record({ transposeA: fc.boolean(), transposeB: fc.boolean(), relu: fc.boolean() });
    const property = fc.property(
      size,
      size,
      size,
      fc.subarray([3]),
      switches,
      (rows, depth, columns, batch, options) => {
        device.run(() => {
          const normal = (shape: number[], seed: number): tf.Tensor => tf.randomNormal(shape, 0, 1, 'float32', seed);
          const a = normal([...batch, ...(options.transposeA ? [depth, rows] : [rows, depth])], 1);
          const b = normal([...batch, ...(options.transposeB ? [columns, depth] : [depth, columns])], 2);
          const bias = normal([columns], 3);
          const plain = tf.add(tf.matMul(a, b, options.transposeA, options.transposeB), bias);
          const ours = device.product(a, b, { ...options, bias });
          expect(ours.shape).toEqual(plain.shape);
          expect(tf.max(tf.abs(tf.sub(ours, options.relu ? tf.relu(plain) : plain))).arraySync()).toBeLessThan(1e-5);
        });
      },
    );
    fc.assert(property, { seed: 8 });
  });

  it('is what auto gives where there is no adapter, and webgpu is then refused', async () => {
    const config = resolveConfig();
    const { layout } = signCases(3, 10, config);
    expect((await chooseDevice('auto', layout, config)).backend).toBe('cpu');
    await expect(chooseDevice('webgpu', layout, config)).rejects.toThrow('no WebGPU adapter');
  });
});

describe('an update', () => {
  async function trainerWith(changes: object, rows = 35): Promise<PolicyTrainer> {
    const config = resolveConfig({ ...SMALL, ...changes });
    return new PolicyTrainer((await openDevice('cpu'))!, { cases: signCases(3, rows, config), config, seed: 2 });
  }

  it('first trains the classifier at freeze_clf_updates, and copies it to the target on schedule', async () => {
    const trainer = await trainerWith({ ...OPTIONS, freeze_clf_updates: 2, clf_target_update_every: 3 });
    const states = [await trainer.state()];
    while (states.length < 5) states.push(await trainer.update().then(() => trainer.state()));
    const versions = states.map(({ classifier }) => classifier.weights.join());
    expect(versions.map((version) => versions.indexOf(version))).toEqual([0, 0, 2, 3, 4]);
    expect(states.map(({ target }) => versions.indexOf(target.join()))).toEqual([0, 0, 0, 3, 3]);
  });

  it('records slots times n_rollouts classifier examples for each policy example, up to the caps', async () => {
    const [free, capped] = [await trainerWith({ eps: 1 }), await trainerWith({ eps: 1, policy_replay_max: 4 })];
    await Promise.all([free.update(), capped.update()]);
    const [all, few] = [await free.state(), await capped.state()];
    expect(all.policyReplay.shape[0]).toBeGreaterThan(10);
    expect(all.classifierReplay.shape[0]).toBe(all.policyReplay.shape[0] * 3 * 2);
    expect(few.policyReplay.data).toEqual(all.policyReplay.data.slice(-4 * all.policyReplay.shape[1]));
  });

  it('trains on the empty state only under train_empty_state', async () => {
    const emptyStates = async (train_empty_state: boolean): Promise<number> => {
      const trainer = await trainerWith({ train_empty_state, eps: 1 });
      await trainer.update();
      const { shape, data } = (await trainer.state()).policyReplay;
      return data.filter((mask, at) => at % shape[1] === 1 && mask === 0).length;
    };
    expect([await emptyStates(false), await emptyStates(true)]).toEqual([0, 10]);
  });
});
