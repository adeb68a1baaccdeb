import { defineConfig } from '@playwright/test';
import { launchOptions, SWIFTSHADER } from './e2e/support/browser.ts';

const MINUTE = 60_000;
/** From a first visit to an export, on each device. */
const JOURNEYS = /(no-webgpu|train-the-starter|train-your-own-task)\.spec\.ts$/;

// The tests run against the production build in dist/app: `npm run build` first.
export default defineConfig({
  testDir: 'e2e',
  // Training takes every core.
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
  timeout: 6 * MINUTE,
  expect: { timeout: MINUTE / 2 },
  use: {
    launchOptions: launchOptions(SWIFTSHADER),
    actionTimeout: MINUTE / 2,
    screenshot: 'only-on-failure',
    // Each test has a new profile, and would copy the whole site into it.
    serviceWorkers: 'block',
  },
  projects: [
    { name: 'app', testMatch: JOURNEYS },
    { name: 'screens', testIgnore: [JOURNEYS, /\.(slow|external|real)\.spec\.ts$/] },
    { name: 'slow', testMatch: '*.slow.spec.ts' },
    // These two need ../shared, and `real` also the Hub.
    { name: 'external', testMatch: '*.external.spec.ts' },
    { name: 'real', testMatch: '*.real.spec.ts', timeout: 60 * MINUTE },
  ],
});
