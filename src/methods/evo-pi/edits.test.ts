import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parsePrinciples } from './principles.ts';
import { BadReply, editsIn, withEdits, withPrinciples } from './edits.ts';
import { editorQuestion } from './questions.ts';

const bankOf = (value) => ({ modality: 'CT', ...parsePrinciples(value, 'test').banks[0] });
const BANK = bankOf(['One.', 'Two.', 'Three.']);
const texts = ({ principles }) => principles.map(({ id, text }) => `${id} ${text}`);
const revised = (reply, most = 10) => withEdits(BANK, editsIn(reply), 1, most);

it('applies each kind of edit, in a reply with prose around it, and records it', () => {
  const edits = [
    { op: 'merge', ids: ['p1', 'p3'], text: 'Odd.', reason: 'alike' },
    { op: 'reword', id: 'p2', text: 'Even.' },
    { op: 'add', text: 'Four.' },
    { op: 'add', text: 'even.' },
    { op: 'keep', id: 'p2' },
  ];
  const bank = revised(`<think>{maybe}</think>Here you are:\n\`\`\`json\n${JSON.stringify({ edits })}\n\`\`\``);
  expect(texts(bank)).toEqual(['p1 Odd.', 'p2 Even.', 'p4 Four.']);
  expect(bank.history.map(({ op, id, before, after }) => [op, id, before, after])).toEqual([
    ['merge', 'p1', 'One.', 'Odd.'],
    ['merge', 'p3', 'Three.', null],
    ['reword', 'p2', 'Two.', 'Even.'],
    ['add', 'p4', null, 'Four.'],
  ]);
});

it('shows the editor a form that is itself a usable reply', () => {
  const [{ content }] = editorQuestion({ bank: BANK, passRates: new Map(), failures: [], mostPrinciples: 10 }).messages;
  expect(editsIn(content).map(({ op }) => op)).toEqual(['add', 'reword', 'merge', 'drop']);
});

it.each([
  ['I would keep them.', 'no JSON'],
  ['{"edits": [{"op": "add", "text": "Cut', 'not valid'],
  ['{"edits": [{"op": "add", "text": " "}]}', 'edits.0.text'],
  ['{"edits": [{"op": "drop", "id": "p9"}]}', '"p9", which is not in the bank'],
  ['[{"op": "reword", "id": "p2", "text": "one."}]', 'twice'],
  ['[{"op": "add", "text": "A."}, {"op": "add", "text": "B."}]', 'the most is 4'],
  [JSON.stringify(['p1', 'p2', 'p3'].map((id) => ({ op: 'drop', id }))), 'no principle'],
])('refuses %s', (reply, cause) => {
  expect(() => revised(reply, 4)).toThrow(cause);
});

it('meets any reply with a bank or a BadReply', () => {
  const edit = fc.record({
    op: fc.constantFrom('add', 'drop', 'merge', 'reword', 'x'),
    id: fc.constantFrom('p1', 'p4'),
    ids: fc.array(fc.constantFrom('p1', 'p2')),
    text: fc.string(),
  });
  const reply = fc.oneof(
    fc.string(),
    fc.json(),
    fc.array(edit, { maxLength: 3 }).map((edits) => JSON.stringify({ edits })),
  );
  const property = fc.property(reply, (text) => {
    try {
      const ids = revised(text).principles.map(({ id }) => id);
      return ids.length > 0 && new Set(ids).size === ids.length;
    } catch (error) {
      return error instanceof BadReply;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("rolls back under the old ids, as the user's own changes", () => {
  const bank = revised(
    '[{"op": "drop", "id": "p1"}, {"op": "reword", "id": "p2", "text": "2."}, {"op": "add", "text": "Four."}]',
  );
  const back = withPrinciples(bank, BANK.principles);
  expect(texts(back)).toEqual(texts(BANK));
  expect(back.history.slice(3).map(({ op, id, by }) => `${op} ${id} ${by}`)).toEqual([
    'add p1 user',
    'reword p2 user',
    'drop p4 user',
  ]);
  expect(withPrinciples(BANK, bankOf(['Three.', 'One.', 'Two.']).principles)).toBe(BANK);
});
