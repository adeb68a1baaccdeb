import { expect, it } from 'vitest';
import { overrides, Workspace } from './testing.ts';

const workspace = new Workspace();

// As on a machine where Dawn's package did not install, or does not load.
workspace.write(
  'hooks.mjs',
  `export const resolve = (name, ...rest) => name === 'webgpu' ? Promise.reject(new Error("Cannot find package 'webgpu'")) : rest[1](name, rest[0]);`,
);
const register = workspace.write(
  'register.mjs',
  `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`,
);
const env = { NODE_OPTIONS: `--import ${JSON.stringify(register)}` };

const train = (output: string, values: object = {}): string[] => [
  ...['train', '--preset', 'starter-grpo', '--output', output],
  ...overrides({ max_steps: 1, per_device_train_batch_size: 8, eval_sample_size: 0, ...values }),
];

it('trains on the CPU without Dawn, and says so', async () => {
  const { stderr } = await workspace.succeeds(train('auto'), { env: { ...env, ROLLOUT_THREADS: '3' } });
  expect(stderr).toMatch(/^Device: the CPU, with WebAssembly SIMD.*, on 3 threads\. No graphics card was found\./m);
});

it('refuses device: webgpu without Dawn, and a number of threads that is none', async () => {
  await workspace.refuses(train('forced', { device: 'webgpu' }), /Dawn.*webgpu, is missing/, { env });
  await workspace.refuses(train('none', { device: 'cpu' }), /ROLLOUT_THREADS must be/, {
    env: { ROLLOUT_THREADS: '0' },
  });
});
