import { afterEach, expect, it, vi } from 'vitest';
import { SMOLLM2_135M } from '../../base/model-names.ts';
import { OutOfMemoryError, type Gpu } from '../../gpu/device.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { toyModel } from '../testing/toy-model.ts';
import { budgetOn } from './budget.ts';

const GIB = 2 ** 30;
const { architecture } = knownModel(SMOLLM2_135M)!;
afterEach(() => vi.restoreAllMocks());

/** It clears 300 GiB a second, or 10 where a block lies past its own memory. A wait ends on a tick of the clock. */
function card({ own, refuses = false, machine = 32, tick = 1, software = false }) {
  let [clock, held] = [0, 0];
  vi.spyOn(performance, 'now').mockImplementation(() => clock);
  const gpu = {
    adapter: { name: 'card', software },
    machineBytes: machine * GIB,
    most: 0,
    held: () => held,
    buffer: (_, size) => ((gpu.most = Math.max(gpu.most, (held += size))), { size, isPaged: held > own * GIB }),
    free: ({ size }) => (held -= size),
    clear: ({ size, isPaged }) => (clock += (1000 * size) / GIB / (isPaged ? 10 : 300)),
    async finish() {
      clock = (Math.floor(clock / tick) + 1) * tick;
      if (refuses && held > own * GIB) throw new OutOfMemoryError('No room');
    },
  };
  return gpu as unknown as Gpu & typeof gpu;
}

it.each([
  [{ own: 7 }, 4],
  [{ own: 7, refuses: true }, 4],
  [{ own: 7, tick: 100 }, 4],
  [{ own: 24 }, 7],
  [{ own: 3 }, 2],
  [{ own: 0.5, refuses: true }, 2],
  [{ own: 16, machine: 16 }, 4.5],
  [{ own: 24, software: true }, 2],
])('an unset budget on %o is %d GiB', async (traits, gibibytes) => {
  const gpu = card(traits);
  expect(await budgetOn(gpu, null, architecture)).toBe(gibibytes * GIB);
  expect(gpu.most).toBeLessThanOrEqual(Math.min(gpu.machineBytes / 2, (traits.own + 1) * GIB));
  expect(gpu.held()).toBe(0);
});

it('allocates nothing for a budget that is set, or for a tiny model', async () => {
  const gpu = card({ own: 24 });
  expect(await budgetOn(gpu, 1.5, architecture)).toBe(1.5 * GIB);
  expect(await budgetOn(gpu, null, toyModel().architecture)).toBe(2 * GIB);
  expect(gpu.most).toBe(0);
});
