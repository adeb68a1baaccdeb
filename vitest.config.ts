import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import './scripts/build-kernels.js';

const MINUTE = 60_000;
const COMMANDS = 'src/cli/commands/*.test.ts';
/** These loop over `DEVICES`. */
const ON_EVERY_DEVICE = [
  'src/gpu/checks/index.test.ts',
  'src/model/engine/{engine,families,sampler}.test.ts',
  'src/**/pytorch-parity.test.ts',
];
const COUNTS = 'bench/counts.test.ts';
/** Files run side by side, one a core. */
const ONE_THREAD = { ROLLOUT_THREADS: '1' };

export default defineConfig({
  test: {
    maxWorkers: availableParallelism(),
    // A software adapter compiles a pipeline in seconds.
    testTimeout: 5 * MINUTE,
    hookTimeout: 5 * MINUTE,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{src,bench,scripts}/**/*.test.{ts,tsx}'],
          exclude: ['**/*.{slow,external,real}.test.ts', COMMANDS, COUNTS],
          env: { ...ONE_THREAD, TEST_DEVICES: 'cpu' },
        },
      },
      // A software adapter takes minutes to compile their shaders.
      {
        extends: true,
        test: { name: 'webgpu', include: [...ON_EVERY_DEVICE, COUNTS], env: { TEST_DEVICES: 'card software' } },
      },
      // Each of these starts the command line many times.
      {
        extends: true,
        test: {
          name: 'commands',
          include: [COMMANDS],
          exclude: ['**/*.{slow,external,real}.test.ts'],
          env: ONE_THREAD,
        },
      },
      // These need nothing more, but would take CI past twenty minutes on two slow cores.
      { extends: true, test: { name: 'slow', include: ['{src,bench}/**/*.slow.test.ts'] } },
      // These need ../shared, Python or the Hub.
      { extends: true, test: { name: 'external', include: ['{src,bench,scripts}/**/*.external.test.ts'] } },
      // These also train a real model, which takes a software adapter many minutes.
      {
        extends: true,
        test: { name: 'real', include: ['{src,bench,scripts}/**/*.real.test.ts'], testTimeout: 60 * MINUTE },
      },
    ],
  },
});
