/** Exports of a vision model, loaded in peft and transformers with their own processor. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../cli/folder.ts';
import { adapterFiles, mergedFiles } from '../export.ts';
import { largestDifference } from '../testing/comparison.ts';
import { fixtureModel, FIXTURES } from '../testing/folders.ts';
import { queryModels } from '../testing/python.ts';
import { imagePath, VISION_SCORES } from '../testing/vision-fixture.ts';

test('exports behave in PyTorch as the adapter that PEFT saved does', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'rollout-export-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const { model, adapter } = await fixtureModel('idefics3');
  await writeFiles(join(folder, 'adapter'), await adapterFiles(model, adapter));
  await writeFiles(join(folder, 'merged'), await mergedFiles(model, adapter));

  const { messages, images, prompt_ids, completion_ids } = VISION_SCORES.sequences[6];
  const chat = { messages, images: images.map(imagePath), completion_ids, model: join(FIXTURES, 'idefics3/model') };
  const [base, original, exported, merged] = await queryModels<{ prompt_ids: number[]; logprobs: number[] }>([
    chat,
    { ...chat, adapter: join(FIXTURES, 'idefics3/adapter') },
    { ...chat, adapter: join(folder, 'adapter') },
    { ...chat, model: join(folder, 'merged'), as_saved: true },
  ]);
  expect(exported).toEqual(original);
  expect(merged.prompt_ids).toEqual(prompt_ids);
  expect(largestDifference([merged.logprobs], [original.logprobs])).toBeLessThan(1e-4);
  expect(largestDifference([base.logprobs], [original.logprobs])).toBeGreaterThan(0.1);
});
