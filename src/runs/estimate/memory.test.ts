import { expect, it } from 'vitest';
import { resolveModel } from '../../cli/models.ts';
import { testGpu } from '../../gpu/testing.ts';
import { DEVICE_BYTES } from '../../gpu/webgpu.ts';
import { PRESETS } from '../../methods/registry.ts';
import { openModel } from '../../model/pretrained.ts';
import { generatedSplits } from '../../tasks/starters/generated.ts';
import { configOf, testTrainer } from '../testing.ts';
import { lengthRange, sampleRows } from './lengths.ts';
import { planFor } from './memory.ts';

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
