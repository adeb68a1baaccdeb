/** Changing a bank: by an editor's list of edits, or to the list of principles that the user wants. */
import { z } from 'zod';
import { afterReasoning } from '../../rewards/judge/verdict.ts';
import { unusedId, wording, type Bank, type Change, type Principle } from './principles.ts';

const LONGEST_REASON = 500;

const id = z.string().trim();
const reason = z
  .string()
  .default('')
  .transform((text) => text.trim().slice(0, LONGEST_REASON));

const editSchema = z.discriminatedUnion('op', [
  z.object({ op: z.literal('keep'), id: id.optional() }),
  z.object({ op: z.literal('add'), text: wording, reason }),
  z.object({ op: z.literal('reword'), id, text: wording, reason }),
  z.object({ op: z.literal('merge'), ids: z.array(id).min(2), text: wording, reason }),
  z.object({ op: z.literal('drop'), id, reason }),
]);

export type Edit = z.output<typeof editSchema>;

/** Why an editor's reply cannot be used. The bank then stays as it was. */
export class BadReply extends Error {}

/** Models wrap JSON in prose or in a code fence. */
export function editsIn(reply: string): Edit[] {
  const text = afterReasoning(reply);
  const start = text.search(/[[{]/);
  if (start < 0) throw new BadReply('it holds no JSON');
  let json: unknown;
  try {
    json = JSON.parse(text.slice(start, text.lastIndexOf(text[start] === '{' ? '}' : ']') + 1));
  } catch {
    throw new BadReply('its JSON is not valid');
  }
  const { data, error } = z
    .object({ edits: z.array(editSchema) })
    .safeParse(Array.isArray(json) ? { edits: json } : json);
  if (data) return data.edits;
  const [{ path, message }] = error.issues;
  throw new BadReply(`${path.map(String).join('.')}: ${message}`);
}

function takenIds({ principles, history }: Bank): string[] {
  return [...principles, ...history].map((each) => each.id);
}

/** Its labelled reasoning was about the old words. */
function reworded({ id, addedInRound }: Principle, text: string): Principle {
  return { id, text, addedInRound };
}

function withEdit(bank: Bank, edit: Edit, round: number): Bank {
  if (edit.op === 'keep') return bank;
  const { op, reason } = edit;
  const after = op === 'drop' ? null : edit.text;
  const record = (id: string, before: string | null, text = after): Change => ({
    round,
    op,
    id,
    before,
    after: text,
    reason,
    by: 'editor',
  });
  if (op === 'add') {
    if (bank.principles.some(({ text }) => text.toLowerCase() === edit.text.toLowerCase())) return bank;
    const added = { id: unusedId(takenIds(bank)), text: edit.text, addedInRound: round };
    return { ...bank, principles: [...bank.principles, added], history: [...bank.history, record(added.id, null)] };
  }
  const named = [...new Set(op === 'merge' ? edit.ids : [edit.id])].map((wanted) => {
    const principle = bank.principles.find(({ id }) => id === wanted);
    if (!principle)
      throw new BadReply(`it would ${op} ${JSON.stringify(wanted.slice(0, 40))}, which is not in the bank`);
    return principle;
  });
  if (op === 'reword' && named[0].text === after) return bank;
  return {
    ...bank,
    principles: bank.principles.flatMap((each) =>
      !named.includes(each) ? each : each === named[0] && after !== null ? reworded(each, after) : [],
    ),
    history: [...bank.history, ...named.map(({ id, text }, index) => record(id, text, index === 0 ? after : null))],
  };
}

/** All of the edits, or a BadReply. */
export function withEdits(bank: Bank, edits: readonly Edit[], round: number, most: number): Bank {
  const revised = edits.reduce((so, edit) => withEdit(so, edit, round), bank);
  const texts = revised.principles.map(({ text }) => text.toLowerCase());
  const repeats = (list: readonly string[]): number => list.length - new Set(list).size;
  if (texts.length === 0) throw new BadReply('it would leave no principle');
  if (texts.length > most) throw new BadReply(`it would leave ${texts.length} principles, and the most is ${most}`);
  if (repeats(texts) > repeats(bank.principles.map(({ text }) => text.toLowerCase()))) {
    throw new BadReply('it would state one principle twice');
  }
  return revised;
}

/** The user's list in place of the bank's, with each difference in the history. The same words keep their id. */
export function withPrinciples(bank: Bank, wanted: readonly Principle[]): Bank {
  const { round } = bank;
  const taken = takenIds(bank);
  const unmatched = new Set(bank.principles);
  const claim = (holds: (old: Principle) => boolean): Principle | undefined => {
    const old = [...unmatched].find(holds);
    if (old) unmatched.delete(old);
    return old;
  };
  const same = wanted.map(({ text }) => claim((old) => old.text === text));
  const changes: Change[] = [];
  const record = (op: Change['op'], id: string, before: string | null, after: string | null): void =>
    void changes.push({ round, op, id, before, after, reason: '', by: 'user' });

  const used = new Set(bank.principles.map(({ id }) => id));
  const principles = wanted.map((each, index): Principle => {
    if (same[index]) return same[index];
    const old = claim(({ id }) => id === each.id);
    if (old) {
      record('reword', old.id, old.text, each.text);
      return reworded(old, each.text);
    }
    // A principle that comes back, as in a roll-back, takes up its old line in the chart.
    const returning = bank.history.findLast(({ id, before, after }) => before === each.text && !after && !used.has(id));
    const id = returning?.id ?? unusedId(taken);
    taken.push(id);
    used.add(id);
    record('add', id, null, each.text);
    return { ...each, id, addedInRound: round };
  });
  for (const { id, text } of unmatched) record('drop', id, text, null);
  return changes.length === 0 ? bank : { ...bank, principles, history: [...bank.history, ...changes] };
}
