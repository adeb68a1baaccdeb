import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { FIXED_KEYS } from '../src/config/foreign-keys.ts';
import { BUILT_IN_KEYS, PRESETS } from '../src/methods/registry.ts';

const read = (path: string): string => readFileSync(path, 'utf8');

function filesIn(folder: string, pattern: RegExp): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
}

const MANUAL = filesIn('docs', /\.md$/);

/** Without its blocks of code, where `#` starts a comment. */
const proseOf = (page: string): string => read(page).replace(/```.*?```/gs, '');

/** As GitHub makes them. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

/** Those within the repository, as paths from its root. */
function linksOf(page: string): string[] {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) =>
    link.startsWith('#') ? page + link : join(dirname(page), link),
  );
}

function isBroken(link: string): boolean {
  const [path, anchor] = link.split('#');
  return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
}

it.each(['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...MANUAL])('%s has no broken link', (page) => {
  expect(linksOf(page).filter(isBroken)).toEqual([]);
});

it('has every page that the source names', () => {
  const sources = ['src', 'bench', 'e2e', 'examples', 'scripts'].flatMap((folder) => filesIn(folder, /\.(tsx?|js)$/));
  const links = sources.flatMap((path) => read(path).match(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g) ?? []);
  expect(links).toContain('docs/library.md');
  expect(links.filter(isBroken)).toEqual([]);
});

it('lists every page in the README', () => {
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(MANUAL));
});

it('has every key and preset', () => {
  const manual = MANUAL.map(read).join('\n');
  const names = [...BUILT_IN_KEYS, ...FIXED_KEYS.keys(), ...Object.keys(PRESETS)];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
