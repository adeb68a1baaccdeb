import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { answerKey } from '../../base/answers/key.ts';
import { prepareToMatch } from './match.ts';
import { isPaid, PAIRS } from './testing.ts';

it('needs no algebra for words, letters or two numbers', async () => {
  await prepareToMatch(['Measles', 'B', 'O+']);
  expect([isPaid('x+1', 'Measles'), isPaid('C', 'B'), isPaid('1/2', '0.5')]).toEqual([false, false, true]);
  expect(() => isPaid('\\sqrt{4}', '2')).toThrow('prepareToMatch');
});

it('keeps labels apart that differ by a sign, a letter or a unit', () => {
  const labels = ['O+', 'O-', 'A+', 'A-', 'B+', 'B-', 'AB+', 'AB-', 'A', 'Vitamin', 'Vitamin A', '5', '5 g', '5 mg'];
  expect(new Set(labels.map(answerKey)).size).toBe(labels.length);
  expect(new Set(['Croup', 'croup.', 'The croup', '**CROUP**'].map(answerKey)).size).toBe(1);
});

describe('with algebra', () => {
  beforeAll(() => prepareToMatch(['1']));

  it.each([...new Set(PAIRS.map(({ kind }) => kind))])('pays the equal pairs of %s, and no others', (kind) => {
    const pairs = PAIRS.filter((pair) => pair.kind === kind);
    expect(pairs.length).toBeGreaterThan(30);
    expect(pairs.filter(({ answer, reference, isEqual }) => isPaid(answer, reference) !== isEqual)).toEqual([]);
  });

  const digits = fc.stringMatching(/^[1-9]{2,12}$/);
  const frames = ['#', '$#', '# mg', '#\\%', '# °C', '\\boxed{#}', '**#**.', '(#, 7]', 'x < #', 'y = #x + 1'];
  const frame = fc.constantFrom(...frames, '\\frac{#}{7}', '#\\sqrt{2}', '\\{#, 0\\}', 'grade # lesion');

  it('changes its verdict with a sign, a digit or a point', () => {
    fc.assert(
      fc.property(
        frame,
        digits,
        fc.nat(),
        fc.nat(),
        fc.integer({ min: 1, max: 8 }),
        (around, all, point, place, by) => {
          const pointed = (text: string, at: number): string => `${text.slice(0, at)}.${text.slice(at)}`;
          const at = 1 + (point % (all.length - 1));
          const changed = [...all].map((digit, i) => (i === place % all.length ? ((+digit + by - 1) % 9) + 1 : digit));
          const number = pointed(all, at);
          const written = (text: string): string => around.replace('#', text);

          expect(isPaid(written(number), written(number))).toBe(true);
          for (const other of [`-${number}`, pointed(changed.join(''), at), all, pointed(all, at - 1)]) {
            expect([isPaid(written(other), written(number)), isPaid(written(number), written(other))]).toEqual([
              false,
              false,
            ]);
          }
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });

  it('finds two fractions equal exactly when their cross products are', () => {
    const top = fc.integer({ min: -6, max: 6 });
    const bottom = top.filter((value) => value !== 0);
    fc.assert(
      fc.property(
        top,
        bottom,
        top,
        bottom,
        (a, b, c, d) => isPaid(`${a}/${b}`, `\\frac{${c}}{${d}}`) === (a * d === c * b),
      ),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('pays any text for itself, and never for a number that it does not hold', () => {
    const pieces = String.raw`x y 2 9 0 . , + - / ^ ! ( ) [ ] { } | = < ± $ * \frac \sqrt \sin \boxed{ \pi \\ cm`.split(
      ' ',
    );
    const text = fc.array(fc.constantFrom(...pieces, ' '), { maxLength: 14 }).map((parts) => `x${parts.join('')}`);
    fc.assert(
      fc.property(text, (each) => isPaid(each, each) && !isPaid(each, '1357.5')),
      { seed: 1, numRuns: 1000 },
    );
  });

  it.each([
    `0.${'3'.repeat(40_000)}`,
    '9^{9^{9^{9}}}',
    '(10^{900})!',
    '\\sin(10^{2000})',
    '\\sum_{n=1}^{10^{12}} n',
    `${'('.repeat(5000)}1${')'.repeat(5000)}`,
    '\\boxed{'.repeat(20_000),
    '|'.repeat(301) + 'x',
    `${'(1±'.repeat(5)}1${')'.repeat(5)}`,
  ])('gives a verdict on an answer that is too large to work out (%#)', (answer) => {
    expect([isPaid(answer, '1/3'), isPaid(answer, '\\sqrt{2}')]).toEqual([false, false]);
  });
});
