/**
 * Runs the built app's Benchmark page in headless Chromium on SwiftShader, and prints its report.
 * Arguments name checkboxes of that page to toggle, such as "Also the largest matmuls".
 */
import { chromium } from '@playwright/test';
import { launchOptions, SWIFTSHADER } from '../e2e/support/browser.ts';
import { packagePath } from '../src/cli/paths.ts';
import { serveFolder } from '../src/cli/static-server.ts';
import { printResult } from '../src/cli/terminal.ts';

const server = await serveFolder(packagePath('dist/app'), 0);
const browser = await chromium.launch(launchOptions(SWIFTSHADER));
try {
  const page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] });
  const button = (name: string): ReturnType<typeof page.getByRole> => page.getByRole('button', { name });
  await page.goto(server.url);
  await page.getByRole('link', { name: 'Benchmark' }).click();
  for (const name of process.argv.slice(2)) await page.getByRole('checkbox', { name, exact: true }).click();
  await button('Run the benchmark').click();
  await button('Stop the benchmark').waitFor();
  await button('Stop the benchmark').waitFor({ state: 'hidden', timeout: 0 });
  const errors = await page.getByRole('alert').allInnerTexts();
  if (errors.length > 0) throw new Error(errors.join('\n'));
  await button('Copy as Markdown').click();
  await button('Copied').waitFor();
  printResult(await page.evaluate(() => navigator.clipboard.readText()));
} finally {
  await browser.close();
  await server.close();
}
