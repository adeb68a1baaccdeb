import { beforeAll, expect, it } from 'vitest';
import { openDawn } from '../cli/dawn.ts';
import { KIND_NAMES, softwareChoices } from './kernels/matmul/choices.ts';
import { simulatedCard } from './simulated-card.ts';
import { testGpu } from './testing.ts';
import { canRun, pinVariants, restoreVariants, variantsText } from './variants.ts';

beforeAll(() => openDawn());

it.each(['google swiftshader', 'mesa software llvmpipe'])('can pin, and so checks, what it picks for %s', (adapter) => {
  const matmulChoices = softwareChoices(adapter);
  expect(Object.keys(matmulChoices).length).toBeGreaterThan(0);
  const { gpu } = simulatedCard();
  pinVariants(gpu, variantsText({ tuning: 'software', matmulChoices }));
  expect(gpu.matmulChoices).toMatchObject(matmulChoices);
});

it('reads back the choices that it writes, and lists what it does not know', () => {
  const { gpu } = simulatedCard();
  pinVariants(gpu, variantsText({ tuning: 'card', matmulChoices: { few: 'split4x4', many: 'half64x64' } }));
  expect(Object.keys(gpu.matmulChoices)).toEqual(KIND_NAMES);
  expect(gpu.matmulChoices).toMatchObject({ few: 'split4x4', many: 'half64x64' });
  expect(() => pinVariants(gpu, 'many=tile64x64, backward=half64x64 fast')).toThrow('no backward=half64x64 or fast.');
});

it("refuses a pinned variant that the adapter lacks, and drops a checkpoint's", async () => {
  const { gpu } = simulatedCard({ features: ['shader-f16'] });
  const text = 'many=half64x64 some=subgroup16x32';
  expect(() => pinVariants(gpu, text)).toThrow(
    'some=subgroup16x32 needs the WebGPU feature subgroups, which this adapter (simulated card) lacks',
  );
  restoreVariants(gpu, text);
  expect(gpu.matmulChoices).toEqual({ many: 'half64x64' });
  expect(canRun(await testGpu('cpu'), 'subgroup16x32')).toBe(true);
});
