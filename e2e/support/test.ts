/** Every test gets the built app, served under a sub-path, and fails on an uncaught error or a request that leaves. */
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test as base, expect } from '@playwright/test';
import { serveFolder } from '../../src/cli/static-server.ts';
import { Studio } from './studio.ts';

export function repoPath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

function isLocal({ protocol, hostname }: URL): boolean {
  return protocol === 'blob:' || hostname === 'localhost' || hostname === '127.0.0.1';
}

export const test = base.extend<{ studio: Studio; preset: string | null }>({
  /** Chosen before the test begins. Null leaves the form as a first visit has it. */
  preset: ['starter', { option: true }],
  async studio({ page, context, preset }, provide) {
    if (!existsSync(repoPath('dist/app/index.html'))) throw new Error('dist/app is missing. Run "npm run build".');
    const server = await serveFolder(repoPath('dist'), 0);
    const studio = new Studio(page);
    const uncaught: string[] = [];
    context.on('request', (request) => studio.requests.push(request.url()));
    page.on('pageerror', (error) => uncaught.push(error.message));
    await context.route(
      (url) => !isLocal(url),
      (route) => route.abort('internetdisconnected'),
    );
    await page.goto(`${server.url}app/`);
    if (preset) await studio.choosePreset(preset);
    await provide(studio);
    await page.close();
    await server.close();
    expect(studio.requests.filter((url) => !isLocal(new URL(url)))).toEqual([]);
    expect(uncaught).toEqual([]);
  },
});

export { expect };
