import { expect, it } from 'vitest';
import { resolveModel } from '../../cli/models.ts';
import { testGpu } from '../../gpu/testing.ts';
import { DEVICE_BYTES } from '../../gpu/webgpu.ts';
import { PRESETS } from '../../methods/registry.ts';
import { openModel } from '../../model/pretrained.ts';
import { generatedSplits } from '../../tasks/starters/generated.ts';
import { configOf, testTrainer } from '../testing.ts';
import { lengthRange, sampleRows } from './lengths.ts';
import { knownModel } from './known-models.ts';
import { suggestedModels } from './suggestions.ts';
import { narrowWaveNotice, planFor } from './memory.ts';

it.each([{}, { use_peft: true, beta: 0.1 }, { gpu_memory_gib: 0.02 }])(
  'the estimate before a run with %o is within 10% of what the run allocates',
  async (changes) => {
    const config = configOf(PRESETS.starter.values, changes);
    const [gpu, model, data] = [
      await testGpu(),
      await openModel(resolveModel('starter')),
      generatedSplits('starter', config.eval_sample_size),
    ];
    const { tokenizer, architecture } = model;
    const [{ longestPrompt }] = lengthRange(config, await sampleRows(data.train), { taught: true, tokenizer });
    const { trainer } = await testTrainer({ config, model, data });
    const allocated = gpu.allocatedBytes + DEVICE_BYTES;
    trainer.dispose();
    expect(Math.abs(planFor(config, architecture, longestPrompt).bytes / allocated - 1)).toBeLessThan(0.1);
  },
);

it('says when long replies would go a few at a time, and names a budget in which they do not', () => {
  const { architecture } = knownModel('Qwen/Qwen3-0.6B')!;
  const noticeWith = (changes: object) => {
    const config = configOf({
      use_peft: true,
      per_device_train_batch_size: 64,
      max_completion_length: 512,
      ...changes,
    });
    return narrowWaveNotice(config, architecture, planFor(config, architecture, 256));
  };
  const [, mending] = /only \d replies of 512 tokens.*gpu_memory_gib: (\d+) /.exec(noticeWith({})!)!;
  expect(noticeWith({ gpu_memory_gib: Number(mending) })).toBeUndefined();
  expect(noticeWith({ max_completion_length: 32 })).toBeUndefined();
});

it('says of each suggested model the first way in which it fits', () => {
  const wayFor = (gib: number): unknown =>
    suggestedModels(configOf({ gpu_memory_gib: gib })).find(({ id }) => id === 'Qwen/Qwen3-0.6B')?.fits;
  expect([16, 2, 1.3, 0.5].map(wayFor)).toEqual(['as set', 'with LoRA', 'in 4 bits', undefined]);
});
