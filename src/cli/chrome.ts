/** Finds an installed Chrome or Chromium: the tests drive it, and the CLI borrows its software adapter. */
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { userCacheFolder } from './paths.ts';

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'chrome.exe'];

function usualPlaces(): string[] {
  if (process.platform === 'darwin') {
    return ['/Applications', join(homedir(), 'Applications')].flatMap((folder) =>
      ['Google Chrome', 'Chromium'].map((name) => join(folder, `${name}.app/Contents/MacOS`, name)),
    );
  }
  if (process.platform === 'win32') {
    return [process.env.PROGRAMFILES, process.env['PROGRAMFILES(X86)'], process.env.LOCALAPPDATA].flatMap((folder) =>
      folder ? ['Google/Chrome', 'Chromium'].map((name) => join(folder, name, 'Application/chrome.exe')) : [],
    );
  }
  // Distributions put a shell script on PATH and the real program, beside its libraries, in one of these.
  return [
    '/usr/lib/chromium/chromium',
    '/usr/lib/chromium-browser/chromium-browser',
    '/usr/lib64/chromium-browser/chromium-browser',
    '/opt/google/chrome/chrome',
    '/snap/chromium/current/usr/lib/chromium-browser/chrome',
  ];
}

/** Highest version first. */
function subfolders(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(folder, entry.name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
}

function playwrightBuilds(): string[] {
  const cache = process.env.PLAYWRIGHT_BROWSERS_PATH || join(userCacheFolder(), 'ms-playwright');
  const macApps = ['Google Chrome for Testing', 'Chromium'].map((name) => `${name}.app/Contents/MacOS/${name}`);
  const programs = ['chrome', 'chrome.exe', ...macApps, 'chrome-headless-shell', 'headless_shell'];
  return subfolders(cache)
    .flatMap(subfolders)
    .flatMap((folder) => programs.map((program) => join(folder, program)));
}

/** Every browser program on this machine, the one that `CHROME_PATH` names first. */
function installedBrowsers(): string[] {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => (folder ? COMMANDS.map((command) => join(folder, command)) : []));
  return [process.env.CHROME_PATH ?? '', ...onPath, ...usualPlaces(), ...playwrightBuilds()].filter(
    (path) => existsSync(path) && statSync(path).isFile(),
  );
}

/** A whole browser, for Playwright to drive. */
export function findChrome(): string | undefined {
  return installedBrowsers().at(0);
}

export const SWIFTSHADER_MANIFEST = 'vk_swiftshader_icd.json';

/** The folder that holds a browser's SwiftShader and, as a rule, a Vulkan loader. */
export function swiftShaderFolder(): string | undefined {
  for (const browser of installedBrowsers()) {
    const home = dirname(realpathSync(browser));
    const frameworks = subfolders(join(home, '../Frameworks')).map((framework) => join(framework, 'Libraries'));
    // Linux keeps it beside the program, Windows in a folder named for the version, macOS in a framework.
    const found = [home, ...subfolders(home), ...frameworks].find((folder) =>
      existsSync(join(folder, SWIFTSHADER_MANIFEST)),
    );
    if (found) return found;
  }
  return undefined;
}
