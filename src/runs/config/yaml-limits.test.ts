import { expect, it } from 'vitest';
import { parseConfigYaml, parseOverride } from './yaml.ts';

function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join('\n');
}

/** Each level names the one before it five times: 5^30 leaves, if it were written out. */
function bomb(level: (aliases: string) => string): string {
  return `k0: &k0 {a: 1}\n${lines(30, (i) => `k${i + 1}: &k${i + 1} ${level(`[${`*k${i}, `.repeat(5)}]`)}`)}`;
}

it.each([
  ['a bomb of aliases', bomb((aliases) => aliases), 'f: its aliases (*name) expand to over 1 MiB'],
  ['a bomb of merges', bomb((aliases) => `{<<: ${aliases}}`), 'f: its aliases (*name) expand to over 1 MiB'],
  ['a long text, repeated', `a: &a ${'x'.repeat(600_000)}\nb: [*a, *a]`, 'expand to over 1 MiB'],
  ['many aliases', `a: &a 1\nb: [${'*a, '.repeat(201)}]`, 'f: over 200 aliases'],
  ['deep brackets', `seed: 1\nbeta: ${'['.repeat(1_000_000)}`, 'f, line 2: nested over 20 deep'],
  ['deep dashes', '- '.repeat(400_000), 'f, line 1: nested over 20 deep'],
  ['deep indents', lines(1000, (i) => `${' '.repeat(i)}a:`), 'nested over 20 deep'],
  ['many keys', lines(1001, (i) => `k${i}: 1`), 'f: over 1000 keys'],
  ['a long list', `a: [${'1,'.repeat(400_000)}]`, 'f: over 50000 YAML tokens'],
  ['a large file', `# ${'x'.repeat(2 ** 20)}`, 'f: over 1 MiB'],
])('refuses %s', (_, text, message) => {
  expect(() => parseConfigYaml(text, 'f')).toThrow(message);
});

it('takes what is just within the limits', () => {
  const nested = `deep: ${'['.repeat(19)}1${']'.repeat(19)}`;
  const text = `${nested}\nfirst: &a 1\n${lines(998, (i) => `k${i}: ${i < 200 ? '*a' : 1}`)}`;
  expect(Object.keys(parseConfigYaml(text, 'f').values as object)).toHaveLength(1000);
});

it('bounds an override too', () => {
  expect(() => parseOverride(`reward_funcs=${'['.repeat(100_000)}`)).toThrow('nested over 20 deep');
});
