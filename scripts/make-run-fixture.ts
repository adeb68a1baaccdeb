/** Trains the small starter run that browser tests drop on the page. Run it again whenever the starter is remade. */
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { zipped } from '../src/base/testing.ts';
import { nodeHost } from '../src/cli/host.ts';
import { packagePath } from '../src/cli/paths.ts';
import { train } from '../src/runs/train.ts';

const NAME = 'starter-run';
const SETTINGS = {
  run_name: 'Starter run',
  lora_r: 2,
  lora_alpha: 4,
  learning_rate: 0.01,
  max_steps: 6,
  num_generations: 4,
  per_device_train_batch_size: 16,
  eval_steps: 2,
  eval_sample_size: 24,
  num_generations_eval: 2,
  save_steps: 2,
};

const output = mkdtempSync(join(tmpdir(), 'rollout-fixture-'));
await train(nodeHost(), { preset: 'starter', config: SETTINGS, output });

const facts = JSON.parse(readFileSync(join(output, 'run.json'), 'utf8')) as object;
writeFileSync(join(output, 'run.json'), `${JSON.stringify({ ...facts, working_directory: '.' })}\n`);
const files = readdirSync(output, { recursive: true, encoding: 'utf8' })
  .filter((path) => statSync(join(output, path)).isFile())
  .sort()
  .map((path) => [`${NAME}/${path}`, readFileSync(join(output, path))] as const);
writeFileSync(packagePath(`e2e/fixtures/${NAME}.zip`), await zipped(Object.fromEntries(files)));
rmSync(output, { recursive: true });
