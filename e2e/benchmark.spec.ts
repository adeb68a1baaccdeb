import { expect, test } from './support/test.ts';

test('the benchmark loads its peers only when it runs, can be stopped, and is copied', async ({
  studio,
  page,
  context,
}) => {
  const peerRequests = (): string[] => studio.requests.filter((url) => /tfjs|jax/.test(url));
  const table = (name: string) => page.getByRole('region', { name, exact: true }).getByRole('table');
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await studio.open('Benchmark');
  await page.getByRole('checkbox', { name: 'A whole training step' }).uncheck();
  expect(peerRequests()).toEqual([]);

  await studio.button('Run the benchmark').click();
  await studio.open('Train');
  await expect(studio.button('Train')).toBeDisabled();
  await studio.open('Benchmark');
  await expect(table('Matmul').getByRole('row').nth(2)).toBeVisible({ timeout: 120_000 });
  await studio.button('Stop the benchmark').click();
  await expect(studio.button('Run the benchmark')).toBeEnabled();
  expect(peerRequests()).not.toEqual([]);
  await expect(table('Matmul').getByRole('columnheader')).toContainText(['ours ms', 'tfjs ms', 'jax-js ms', 'of peak']);
  await expect(page.getByText(/peak is [\d.,]+ GFLOP\/s/)).toBeVisible();
  await studio.audit('benchmark');

  await studio.button('Copy as Markdown').click();
  await expect(studio.button('Copied')).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toMatch(/^Adapter: .*swiftshader.*\(software/i);
  expect(copied).toContain('stopped before its end');
  expect(copied).toMatch(/^\| 1x576x576 +(\| +[\d.,]+ ){5}\| +[\d.]+% \| +[\d.,]+ \|$/m);
});
