import * as tf from '@tensorflow/tfjs';
import type { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { provideNavigatorGpu } from '../../../cli/dawn.ts';
import { filesOf } from '../../../model/testing/folders.ts';
import { resolveConfig } from '../config.ts';
import { VerifiableRL } from '../model.ts';
import { EXPECTED, expectSameResults, FIXTURE, OPTIONS, signCases, SMALL, testBackend } from '../testing.ts';
import { chooseDevice } from './choose-device.ts';
import { openDevice } from './device.ts';
import { PolicyTrainer } from './trainer.ts';

beforeAll(() => provideNavigatorGpu());

describe('the WebGPU backend', () => {
  testBackend('webgpu');

  it.each([5, 40])('downloads one buffer an update, with %i slots', async (slotCount) => {
    const config = resolveConfig({ ...SMALL, ...OPTIONS, max_steps: 3, clf_sample: 64 });
    const trainer = new PolicyTrainer((await openDevice('webgpu'))!, {
      cases: signCases(slotCount, 35, config),
      config,
      seed: 1,
    });
    const downloads = vi.spyOn(tf.backend() as WebGPUBackend, 'getBufferData');
    for (let update = 0; update < 3; update++) await trainer.update();
    expect(downloads).toHaveBeenCalledTimes(3);
    downloads.mockRestore();
    trainer.dispose();
  });

  it('runs beside a model on the CPU', async () => {
    const results = await Promise.all(
      (['cpu', 'webgpu'] as const).map(async (device) =>
        (await VerifiableRL.load(filesOf(FIXTURE), { device })).predictPaths(EXPECTED.features),
      ),
    );
    for (const each of results) expectSameResults(each, EXPECTED.results);
  });

  it('is chosen for large networks when it is the faster, and never for small ones', async () => {
    const [small, large] = [resolveConfig({ ...SMALL }), resolveConfig({ policy_hidden: 256, clf_hidden: 8 })];
    const { layout } = signCases(3, 10, small);
    // A clock on which only the backend named takes time.
    const chosenIfSlow = async (slow: string, config = large): Promise<string> => {
      let time = 0;
      const clock = vi.spyOn(performance, 'now').mockImplementation(() => (time += tf.getBackend() === slow ? 1 : 0));
      return (await chooseDevice('auto', layout, config).finally(() => clock.mockRestore())).backend;
    };
    expect([await chosenIfSlow('cpu'), await chosenIfSlow('webgpu'), await chosenIfSlow('cpu', small)]).toEqual([
      'webgpu',
      'cpu',
      'cpu',
    ]);
  });
});
