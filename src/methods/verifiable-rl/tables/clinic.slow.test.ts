import { expect, it } from 'vitest';
import { eventsOf } from '../testing.ts';
import { CLINIC_SLOTS, clinicTable } from './clinic.ts';
import { TableRun } from './run.ts';
import { STUDIO_PRESET } from './settings.ts';

it('learns to order the test that fits the complaint, and so beats every fixed set of no greater cost', async () => {
  const run = await TableRun.open({
    train: clinicTable(),
    slots: CLINIC_SLOTS,
    settings: { ...STUDIO_PRESET, eval_steps: 0 },
  });
  await eventsOf(run);
  const [{ policy, bestFixed, random, allSlots }, model] = [await run.compare(), await run.model()];
  run.dispose();
  expect(policy.f05).toBeGreaterThan(Math.max(bestFixed.f05, random.f05) + 0.1);
  expect(policy.meanCost).toBeLessThan(allSlots.meanCost / 2);
  const after = async (complaint: string): Promise<string | undefined> =>
    (await model.next({ complaint, age: '60' })).ask?.slot;
  expect([await after('chest pain'), await after('headache'), await after('check-up')]).toEqual([
    'troponin test',
    'head scan',
    undefined,
  ]);
});
