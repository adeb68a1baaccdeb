import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../base/errors.ts';
import type { Row } from './dataset.ts';
import { MAX_ROW_LENGTH } from './limits.ts';
import { allRows, memoryFile } from './testing.ts';

const read = (content: string | Uint8Array, name = 'cases.jsonl'): Promise<Row[]> => allRows(memoryFile(name, content));
const GOOD = '{"problem": "Cough", "answers": ["Croup"]}';

const ENCODINGS: ((text: string) => Uint8Array)[] = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text}`),
  (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  (text) => Buffer.from(text, 'utf16le'),
  (text) => Buffer.from(text, 'utf16le').swap16(),
];

describe('JSON Lines', () => {
  it('reads the same rows in any encoding, with any line ending and blank lines', async () => {
    const text = fc.string({ unit: 'grapheme' }).map((middle) => `a${middle}z`.normalize().replaceAll('\u00A0', ' '));
    const rows = fc.array(fc.record({ problem: text, answers: fc.array(text, { minLength: 1 }) }), { minLength: 1 });
    const separator = fc.constantFrom('\n', '\r\n', '\r', '\n \t\n', '\r\n\r\n');
    await fc.assert(
      fc.asyncProperty(
        rows,
        fc.constantFrom(...ENCODINGS),
        separator,
        fc.boolean(),
        async (rows, encode, end, last) => {
          const file = rows.map((row) => JSON.stringify(row)).join(end) + (last ? end : '');
          expect(await read(encode(file))).toEqual(rows);
        },
      ),
      { seed: 1 },
    );
  });

  it("takes Python's NaN for a missing value, outside strings only", async () => {
    const line = '{"problem": "\\"NaN\\" or Infinity?", "answers": NaN, "answer": "NaN", "weight": -Infinity}';
    expect(await read(line)).toEqual([{ problem: '"NaN" or Infinity?', answers: ['NaN'] }]);
    await expect(read('{"problem": "q", "answer": Infinity}')).rejects.toThrow('"answer" is Infinity');
  });

  it('answers any bytes with rows or an InputError', async () => {
    await fc.assert(
      fc.asyncProperty(fc.constantFrom('', '{', GOOD, 'PAR1'), fc.uint8Array(), async (start, rest) => {
        const outcome = await read(Buffer.concat([Buffer.from(start), rest])).catch((error: unknown) => error);
        expect(Array.isArray(outcome) || outcome instanceof InputError).toBe(true);
      }),
      { seed: 2 },
    );
  });

  it.each([0, 1, 2, 3, 4, 5])('keeps characters and line numbers across a chunk boundary (shift %i)', async (shift) => {
    const problem = `${'x'.repeat(2 ** 20 - 33 + shift)}é`;
    const file = `{"answer":"a","problem":"${problem}"}\r\n${GOOD}\r\n`;
    expect((await read(file)).map((row) => row.problem)).toEqual([problem, 'Cough']);
    await expect(read(`${file}oops`)).rejects.toThrow('cases.jsonl, line 3:');
  });

  it('reports progress', async () => {
    const file = memoryFile('big.jsonl', `${GOOD}\n`.repeat(20_000));
    const fractions: number[] = [];
    expect(await allRows(file, { onProgress: (fraction) => fractions.push(fraction) })).toHaveLength(20_000);
    expect(fractions.length).toBeGreaterThan(2);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
  });
});

describe('columns', () => {
  it.each<[object, Partial<Row>]>([
    [{ question: 'q', problem: 'p', answer: 'a' }, { problem: 'q' }],
    [{ question: null, problem: 'q', answers: null, answer: 'a' }, {}],
    [{ ' Question ': 'q', ANSWER: ' a ' }, {}],
    [{ prompt: 'q', answer: 'a' }, { isWritingPrompt: true }],
    [{ problem: 'q', answers: ['a', null, ''], answer: 'b' }, {}],
    [{ problem: 'q', answer: 0 }, { answers: ['0'] }],
    [{ problem: 'q', answers: [1.5, false] }, { answers: ['1.5', 'false'] }],
    [{ problem: 'q', answers: '["a", "b"]' }, { answers: ['a', 'b'] }],
    [{ problem: 'q', answer: '[0, 1]' }, { answers: ['[0, 1]'] }],
    [
      { problem: 'q', answer: 'a', source: 'math', completion: ' c', other: 1 },
      { source: 'math', completion: ' c' },
    ],
  ])('reads %j', async (line, expected) => {
    expect(await read(JSON.stringify(line))).toEqual([{ problem: 'q', answers: ['a'], ...expected }]);
  });

  it.each([
    ['{"text": "q", "answer": "a"}', /no column for the prompt's text.*"problem".*found "text", "answer"/],
    ['{"problem": "q"}', /no column for the right answers/],
    ['{"problem": " ", "answer": "a"}', /"problem" is empty/],
    ['{"problem": "q", "answers": []}', /"answers" is empty/],
    ['{"problem": "q", "answers": {"raw": 1}}', /"answers" holds an object/],
    ['{"problem": "q", "answers": [["a"]]}', /"answers" holds a list/],
    [`{"problem": "q", "answers": "['a', 'b"}`, /not a list that can be read/],
    ['{"problem": "q", "answer": 12345678901234567891}', /too large to read exactly/],
    ['{"problem": "q", "answ', /not valid JSON/],
    ['null', /expected a JSON object/],
  ])('refuses %s by line', async (line, cause) => {
    const reading = read(`${GOOD}\n\n${line}\n`);
    await expect(reading).rejects.toThrow(cause);
    await expect(reading).rejects.toThrow(/^cases\.jsonl, line 3: /);
  });
});

describe('other files', () => {
  /** Stored, not packed, so that one letter can change and the rest still unpack. */
  const changed = (text: string): Buffer => {
    const file = gzipSync(text, { level: 0 });
    return file.fill('G', file.indexOf('Croup'), file.indexOf('Croup') + 1);
  };

  it('reads gzip files that were joined, wherever a member ends', async () => {
    for (let padding = 8100; padding < 8140; padding++) {
      const first = gzipSync(`${GOOD}${' '.repeat(padding)}\n`, { level: 0 });
      expect(await read(Buffer.concat([first, gzipSync(GOOD), gzipSync('')]))).toHaveLength(2);
    }
  });

  it.each<[string, string | Uint8Array, RegExp]>([
    ['empty.jsonl', '', /empty\.jsonl: the file has no rows/],
    ['blank.jsonl', '\n\n', /has no rows/],
    ['a.xlsx', 'PK\x03\x04', /a\.xlsx: .*save the sheet as CSV/],
    ['cut.jsonl.gz', gzipSync(`${GOOD}\n`.repeat(99)).subarray(0, 60), /cut\.jsonl\.gz: .*cut short/],
    ['changed.jsonl.gz', changed(GOOD), /changed\.jsonl\.gz: .*checksum is wrong/],
    ['first.jsonl.gz', Buffer.concat([changed(GOOD), gzipSync(`\n${GOOD}`)]), /checksum is wrong/],
    ['trailer.jsonl.gz', gzipSync(GOOD).subarray(0, -3), /cut short/],
    ['bomb.jsonl.gz', gzipSync(Buffer.alloc(2 ** 27, '\n').fill(GOOD, 0, GOOD.length)), /bomb\.jsonl\.gz: .*500 times/],
    ['deep.json', `[{"problem": "q", "answer": "a", "x": ${'['.repeat(100_000)}`, /deep\.json.*64/],
    ['wide.csv', `problem,answer${',x'.repeat(2000)}\nq,a`, /wide\.csv, line 1: more than 2,000 columns/],
    ['a.parquet', 'version https://git-lfs.github.com/spec/v1', /Git LFS/],
    ['latin.jsonl', Buffer.from(`${GOOD}\n{"problem": "é", "answer": "a"}`, 'latin1'), /line 2: not UTF-8/],
  ])('says what is wrong with %s', async (name, content, message) => {
    await expect(read(content, name)).rejects.toThrow(message);
  });

  it('refuses a line without end', async () => {
    await expect(read(`${GOOD}\n${'x'.repeat(MAX_ROW_LENGTH + 1)}`)).rejects.toThrow(
      'line 2: a row is over 16,000,000',
    );
  });
});
