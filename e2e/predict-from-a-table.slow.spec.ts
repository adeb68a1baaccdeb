import { csvOf } from './support/charts.ts';
import { expect, test } from './support/test.ts';

test('the offline preset resumes after a reload, and beats the best fixed set of slots', async ({ studio, page }) => {
  await page.getByLabel('Preset').selectOption('verifiable-rl');
  await expect(page.getByRole('region', { name: 'Slots', exact: true })).toContainText('6 slots');
  await studio.audit('table-empty');
  await studio.button('Train').click();
  await expect.poll(() => studio.step(), { timeout: 120_000 }).toBeGreaterThan(20);
  await studio.button('Stop').click();
  await expect(studio.status).toHaveText('Stopped');
  await page.reload();
  await studio.button('Resume').click();
  await studio.finished({ timeout: 300_000 });
  const [policy, bestFixed, allSlots] = await csvOf(studio.chart('Quality against cost'));
  expect(Number(policy.f05)).toBeGreaterThan(Number(bestFixed.f05));
  expect(Number(policy.mean_cost)).toBeLessThan(Number(allSlots.mean_cost) / 2);
  await studio.audit('table-clinic');
  await studio.open('Runs');
  await expect(studio.checkpoint('Final')).toContainText('Use the model');
  await studio.audit('table-runs');
});
