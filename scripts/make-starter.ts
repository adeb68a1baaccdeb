/** Trains a starter from random weights, on our own engine.   make-starter.ts [--model starter:NAME] [FOLDER] */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Random } from '../src/base/random.ts';
import { isStarterModel, STARTER, starterFolder } from '../src/base/starters.ts';
import { mean } from '../src/base/statistics.ts';
import { folderFiles, writeFiles } from '../src/cli/folder.ts';
import { withGpu } from '../src/cli/gpu.ts';
import { packagePath } from '../src/cli/paths.ts';
import { printResult, say } from '../src/cli/terminal.ts';
import type { Gpu } from '../src/gpu/device.ts';
import { Engine } from '../src/model/engine/engine.ts';
import { mergedFiles } from '../src/model/export.ts';
import type { Sequence } from '../src/model/policy.ts';
import { openModel } from '../src/model/pretrained.ts';
import { idsOfTurns } from '../src/model/turn-ids.ts';
import type { PretrainedModel, Tokenizer, TrainedWeights } from '../src/model/types.ts';
import { withImages } from '../src/model/vision/messages.ts';
import { Sight } from '../src/model/vision/sight.ts';
import { supervisedStep } from '../src/rl/warm-up.ts';
import { scanImage } from '../src/tasks/starters/scans.ts';
import { RECIPES, type Recipe } from './starter/recipes.ts';
import { untrainedFiles } from './starter/untrained.ts';

const SEED = 0;
const STREAM = { weights: 1, lessons: 2 };
const WARM_UP_STEPS = 30;
const BATCH_SIZE = 32;
const PEAK_LEARNING_RATE = 3e-3;
const ADAM = { beta1: 0.9, beta2: 0.95, epsilon: 1e-8, weightDecay: 0, maxGradNorm: 1 };
const LONGEST_LESSON = 48;
const REPORT_EVERY = 50;

type Schooling = NonNullable<Recipe['schooling']>;

async function batchAt({ lesson }: Schooling, step: number, tokenizer: Tokenizer, sight: Sight): Promise<Sequence[]> {
  const random = new Random(SEED, STREAM.lessons, step);
  const batch: Sequence[] = [];
  for (let index = 0; index < BATCH_SIZE; index++) {
    const { messages, images = [], pieces, replies } = lesson(step * BATCH_SIZE + index, random);
    batch.push({
      promptIds: tokenizer.encodeChat(withImages(messages, images.length, 'a lesson')),
      images: await sight.see(images, { name: 'the lessons', image: scanImage }),
      ...(replies
        ? idsOfTurns(tokenizer, replies)
        : { completionIds: [...tokenizer.encode(pieces.join('')), tokenizer.stopIds[0]] }),
    });
  }
  return batch;
}

async function pretrain(gpu: Gpu, model: PretrainedModel, { schooling }: Recipe): Promise<TrainedWeights> {
  const workload = { sequenceLength: LONGEST_LESSON, rollouts: 1, trainingTokens: BATCH_SIZE * LONGEST_LESSON };
  const policy = await Engine.create(gpu, model, { seed: SEED, workload });
  if (!schooling) return policy.trainedWeights();
  const { steps } = schooling;
  const sight = new Sight(gpu, model);
  const began = performance.now();
  const losses: number[] = [];
  for (let step = 0; step < steps; step++) {
    const learningRate = PEAK_LEARNING_RATE * Math.min((step + 1) / WARM_UP_STEPS, 1 - step / steps);
    const { loss, gradNorm } = await supervisedStep(policy, await batchAt(schooling, step, model.tokenizer, sight), {
      ...ADAM,
      learningRate,
    });
    if (!Number.isFinite(gradNorm)) throw new Error(`The gradient of step ${step + 1} is not finite`);
    losses.push(loss);
    if (losses.length % REPORT_EVERY === 0) {
      const seconds = Math.round((performance.now() - began) / 1000);
      say(`step ${step + 1}/${steps}  loss ${mean(losses.slice(-REPORT_EVERY)).toFixed(4)}  ${seconds} s`);
    }
  }
  return policy.trainedWeights();
}

const { values, positionals } = parseArgs({ options: { model: { type: 'string' } }, allowPositionals: true });
const { model: name = STARTER } = values;
if (!isStarterModel(name)) throw new Error(`--model is one of ${Object.keys(RECIPES).join(', ')}`);
const output = positionals.at(0) ?? packagePath(`public/${starterFolder(name)}`);
const untrained = await mkdtemp(join(tmpdir(), 'untrained-starter-'));
try {
  await writeFiles(untrained, untrainedFiles(RECIPES[name], [SEED, STREAM.weights]));
  const model = await openModel(folderFiles(untrained));
  const trained = await withGpu((gpu) => pretrain(gpu, model, RECIPES[name]));
  await writeFiles(output, await mergedFiles(model, trained));
  printResult(output);
} finally {
  await rm(untrained, { recursive: true });
}
