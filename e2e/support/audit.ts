/** Checks a screen with axe, light and dark. With SHOTS set to a folder, it also saves the screen there for a look. */
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

const SIZES = [
  { width: 640, height: 900 },
  { width: 1920, height: 1080 },
  { width: 1280, height: 720 },
];

async function faultsOn(page: Page, only?: string): Promise<string[]> {
  const axe = new AxeBuilder({ page }).options({ resultTypes: ['violations'], ...(only && { runOnly: [only] }) });
  // Legacy mode spares a second page, which only cross-origin frames need.
  const { violations } = await axe.setLegacyMode().analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`),
  );
}

async function photograph(page: Page, folder: string, name: string): Promise<void> {
  for (const size of SIZES) {
    await page.setViewportSize(size);
    // Charts are drawn again, one after another, at their new size.
    await page.waitForTimeout(1000);
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${size.width}-${colorScheme}.png`) });
      // In one column, the workspace is below the form.
      await page.evaluate(() => document.querySelector('.workspace')?.scrollIntoView());
    }
  }
}

export async function audit(page: Page, name: string): Promise<void> {
  if (process.env.SHOTS) await photograph(page, process.env.SHOTS, name);
  await page.emulateMedia({ colorScheme: 'dark' });
  const dark = await faultsOn(page, 'color-contrast');
  await page.emulateMedia({ colorScheme: 'light' });
  const light = await faultsOn(page);
  expect([...light, ...dark], `axe on ${name}`).toEqual([]);
}
