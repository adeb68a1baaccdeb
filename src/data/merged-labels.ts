/** Finds the labels of a data set that are spelled differently and scored as one. */
import { answerKey } from '../base/answers/key.ts';
import { scan, type Dataset, type Row } from './dataset.ts';
import { labelsOf } from './options.ts';
import { quote } from './table.ts';

/** With more than these, answers are free text and no set of labels. */
const MOST_SPELLINGS = 20_000;
const LONGEST_LABEL = 200;
const SHOWN_GROUPS = 10;
const SHOWN_SPELLINGS = 4;

export class MergedLabels {
  private readonly seen = new Set<string>();
  private readonly byKey = new Map<string, string[]>();

  add(row: Row): void {
    for (const answer of labelsOf(row)) {
      if (this.seen.has(answer) || this.seen.size === MOST_SPELLINGS || answer.length > LONGEST_LABEL) continue;
      // A copy, since a piece of a string keeps the whole chunk that it was cut from alive.
      const text = structuredClone(answer);
      const key = answerKey(text);
      this.seen.add(text);
      if (!this.byKey.get(key)?.push(text)) this.byKey.set(key, [text]);
    }
  }

  /** Undefined when none merge. */
  notice(name: string): string | undefined {
    const groups = [...this.byKey.values()].filter(({ length }) => length > 1);
    if (groups.length === 0) return undefined;
    const shown = groups.slice(0, SHOWN_GROUPS).map((spellings) => {
      const quoted = spellings.slice(0, SHOWN_SPELLINGS).map((text) => quote(text));
      return [...quoted, ...(spellings.length > SHOWN_SPELLINGS ? ['…'] : [])].join(' = ');
    });
    const more = groups.length > SHOWN_GROUPS ? `; and ${groups.length - SHOWN_GROUPS} more` : '';
    return `${name}: these labels are scored as the same answer: ${shown.join('; ')}${more}. If they differ, rename them.`;
  }
}

export async function mergedLabelsNotice(dataset: Dataset): Promise<string | undefined> {
  const labels = new MergedLabels();
  for await (const row of scan(dataset)) labels.add(row);
  return labels.notice(dataset.name);
}
