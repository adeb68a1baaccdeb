/** SmolVLM, fetched from the Hub by name, on a radiology image of VQA-RAD, against transformers and peft. */
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { expect, onTestFinished, test } from 'vitest';
import { sum } from '../../base/statistics.ts';
import { writeFiles } from '../../cli/folder.ts';
import { jpegWasm } from '../../cli/images.ts';
import { modelFiles } from '../../cli/models.ts';
import { packagePath } from '../../cli/paths.ts';
import { testGpu } from '../../gpu/testing.ts';
import { adapterFiles, mergedFiles } from '../export.ts';
import { openModel } from '../pretrained.ts';
import { largestDifference } from '../testing/comparison.ts';
import { testPolicy } from '../testing/engine-scores.ts';
import { queryModels } from '../testing/python.ts';
import { PROJECTIONS } from '../types.ts';
import { encoderBytes } from './encoder.ts';
import { withImages } from './messages.ts';
import { seeOnce } from './sight.ts';

const ID = 'HuggingFaceTB/SmolVLM-256M-Instruct';
const TOLERANCE = 5e-3;

interface Row {
  readonly prompt: readonly { content: Uint8Array | string }[];
  readonly images: readonly { bytes: Uint8Array }[];
  readonly reward_model: { ground_truth: Uint8Array | string };
}

async function firstCase(): Promise<{ question: string; answer: string; bytes: Uint8Array }> {
  const file = await asyncBufferFromFile(packagePath('../shared/data/vqa-rad/train.parquet'));
  const [{ prompt, images, reward_model }] = (await parquetReadObjects({ file, utf8: false, rowEnd: 1 })) as Row[];
  const [question, answer] = [prompt[0].content, reward_model.ground_truth].map((text) => Buffer.from(text).toString());
  return { question, answer, bytes: images[0].bytes };
}

test.for(['cpu', 'software'] as const)(
  'on %s, has the log-probabilities of PyTorch, takes a step, and exports it',
  async (device, { annotate }) => {
    const [gpu, model, { question, answer, bytes }] = [
      await testGpu(device),
      await openModel(modelFiles(ID)),
      await firstCase(),
    ];
    const { tokenizer } = model;
    const started = performance.now();
    const images = await seeOnce(gpu, model, [{ name: 'row 1', bytes }], { jpegWasm });
    const encodingSeconds = (performance.now() - started) / 1000;

    const messages = withImages([{ role: 'user', content: question }], 1, 'row 1');
    const promptIds = tokenizer.encodeChat(messages);
    const completionIds = [
      ...tokenizer.encode(` Looking at this scan, the answer is ${answer}.`),
      tokenizer.stopIds[0],
    ];
    const sequences = [{ promptIds, images, completionIds }];
    const lora = { rank: 8, alpha: 16, rankStabilised: false, targets: PROJECTIONS };
    const policy = await testPolicy(gpu, model, undefined, promptIds.length + completionIds.length, { lora });

    // A new adapter changes nothing, so the gradient is taken at the base.
    const objective = { readsLogprobs: false, gradients: () => ({ logprobs: completionIds.map(() => -1) }) };
    const [{ logprobs: before }] = await policy.accumulateGradients(sequences, objective);
    await policy.optimizer.step({
      learningRate: 1e-4,
      beta1: 0.9,
      beta2: 0.999,
      epsilon: 1e-8,
      weightDecay: 0,
      maxGradNorm: 1,
    });
    const [{ logprobs: after }] = await policy.logprobs(sequences);

    const folder = await mkdtemp(join(tmpdir(), 'rollout-export-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const trained = await policy.trainedWeights();
    await writeFiles(join(folder, 'adapter'), await adapterFiles(model, trained));
    await writeFiles(join(folder, 'merged'), await mergedFiles(model, trained));
    await writeFile(join(folder, 'image.jpg'), bytes);

    const chat = { model: ID, messages, images: [join(folder, 'image.jpg')], completion_ids: completionIds };
    const [base, adapted, merged] = await queryModels<{ prompt_ids: number[]; logprobs: number[] }>([
      chat,
      { ...chat, adapter: join(folder, 'adapter') },
      { ...chat, model: join(folder, 'merged'), as_saved: true },
    ]);
    const errors = {
      base: largestDifference([before], [base.logprobs]),
      adapter: largestDifference([after], [adapted.logprobs]),
      merged: largestDifference([after], [merged.logprobs]),
    };
    const gain = sum(after) - sum(before);
    const tokens = [promptIds.length, completionIds.length];
    await annotate(JSON.stringify({ tokens, ...errors, gain, encodingSeconds, encoderBytes: encoderBytes(model) }));
    expect([base.prompt_ids, merged.prompt_ids]).toEqual([promptIds, promptIds]);
    for (const [name, error] of Object.entries(errors)) expect(error, name).toBeLessThan(TOLERANCE);
    expect(gain).toBeGreaterThan(50 * TOLERANCE);
  },
);
