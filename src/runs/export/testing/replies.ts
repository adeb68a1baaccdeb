/** Random rows and replies, rich in what two implementations of a reward might read differently. */
import fc from 'fast-check';
import type { Row } from '../../../data/dataset.ts';

export const ANSWERS = [
  'Flu',
  'the flu.',
  'FLU',
  'Cold',
  'théa',
  '1.5',
  '15',
  '3/2',
  '$\\frac{3}{2}$',
  '1,000',
  '1e3',
  '?',
  '',
];
const answer = fc.constantFrom(...ANSWERS);
const confidence = fc.constantFrom(
  '0',
  '0.1',
  '0.2',
  '.7',
  '0.33',
  '1',
  '0.995',
  '1e-1',
  '1.2',
  '-0.1',
  '٠.٥',
  'nan',
  '',
);
export const row = fc.record({
  problem: fc.constantFrom('One', 'Two', 'Three'),
  answers: fc.array(fc.constantFrom(...ANSWERS.slice(0, -1)), { minLength: 1, maxLength: 3 }),
  aliases: fc.boolean(),
  source: fc.constantFrom('', 'MATH-500'),
});

/** A well-formed reply, with up to two pieces dropped, repeated or moved. */
export function reply(count: number): fc.Arbitrary<string> {
  const pairs = fc.array(fc.tuple(answer, confidence), { minLength: count, maxLength: count });
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.integer({ min: 0, max: 2 })), { maxLength: 2 });
  return fc.tuple(pairs, edits).map(([stated, changes]) => {
    const tagged = (name: string, text: string): string[] => [`<${name}>`, ` ${text} `, `</${name}>`];
    const pieces = [
      ...tagged('think', 'Hmm.'),
      ...stated.flatMap(([text, level], index) => {
        const number = count > 1 ? index + 1 : '';
        return [...tagged(`answer${number}`, text), ...tagged(`confidence${number}`, level)];
      }),
      ...tagged('analysis', 'So.'),
    ];
    for (const [from, to, kind] of changes) {
      const [piece] = kind === 0 ? pieces.slice(from % pieces.length) : pieces.splice(from % pieces.length, 1);
      if (kind < 2) pieces.splice(to % pieces.length, 0, piece);
    }
    return pieces.join('');
  });
}

const PIECES = [
  ...['<think>', '</think>', '<think>\n', '\n</think>\n', '<answer>', '</answer>', '<answer>\n', '\n</answer>', '\n'],
  ...[
    '\\boxed{',
    '\\fbox ',
    '\\boxed',
    '{',
    '}',
    '\\}',
    '#### ',
    '\n####',
    ' ',
    '\u00A0',
    '\uFEFF',
    '\x1C',
    '\0',
    '😀',
  ],
  ...[
    '15',
    '1.5',
    '1{,}000',
    '1,000',
    '3/2',
    '\\frac{3}{2}',
    '-',
    '−',
    '$',
    '^',
    '.',
    ',',
    'x',
    'e3',
    '٣',
    'Flu',
    'the flu',
  ],
  ...['Step 1:', '1.', '\n-', 'First,', ' on and on and on'],
];
export const plainReply = fc.oneof(
  fc.array(fc.constantFrom(...PIECES), { maxLength: 9 }).map((pieces) => pieces.join('')),
  fc
    .tuple(answer, fc.constantFrom(...PIECES))
    .map(([text, end]) => `<think>\nSo.\n</think>\n<answer>\n${text}\n</answer>${end}`),
);
export const plainRow = fc.record({
  problem: fc.constant('One'),
  answers: fc.array(fc.constantFrom('15', '1.5', '1,000', 'Flu'), { maxLength: 2 }),
  columns: fc.dictionary(fc.string(), fc.jsonValue(), { maxKeys: 3 }),
  messages: fc
    .constantFrom('', '', 'So "é": ', 'It is \\boxed{', '#### ', '<answer>', '<think>\n', 'So {"name":')
    .map((content): Row['messages'] =>
      content
        ? [
            { role: 'user', content: 'One' },
            { role: 'assistant', content },
          ]
        : undefined,
    ),
});
