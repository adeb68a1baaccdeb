/** What a data set's reference answers look like, in one pass and bounded memory. They are told apart as strict scoring does. */
import { answerKey } from '../../base/answers/key.ts';
import { Random } from '../../base/random.ts';
import { sum } from '../../base/statistics.ts';
import type { Row } from '../../data/dataset.ts';
import type { ConstantBaseline, DataSummary } from '../../data/types.ts';

const COUNTED_LABELS = 20_000;
const SHOWN_LABELS = 1_000;
const LARGEST_BASELINE = 100;
/** Which reference answers a hit rate needs is known only at the end, so rows are kept for it: all, or a fair sample of this many. */
const KEPT_ROWS = 50_000;
const LIST_EXAMPLES = 3;
const SAMPLE_STREAM = 0x5a3b;

/** Several right answers can each be near certain, so their confidences need not sum to 1. Names for one must. */
const SETTINGS: DataSummary['settings'] = {
  different: {
    dataset_answers_are: 'different',
    more_than_one_correctness_point: true,
    confidences_sum_to_less_than_1: false,
  },
  aliases: {
    dataset_answers_are: 'aliases',
    more_than_one_correctness_point: false,
    confidences_sum_to_less_than_1: true,
  },
};

interface Label {
  readonly id: number;
  /** As it was first spelled. */
  readonly text: string;
  count: number;
}

export class DataSummariser {
  private rows = 0;
  private labelsSeen = 0;
  private mostLabelsHeld = 0;
  private readonly labels = new Map<string, Label>();
  /** Spares normalising the same few labels a million times. */
  private readonly bySpelling = new Map<string, Label>();
  private readonly histogram: (number | undefined)[] = [];
  private readonly kept: number[][] = [];
  private readonly listExamples: (readonly string[])[] = [];
  private readonly random = new Random(0, SAMPLE_STREAM);

  add(row: Pick<Row, 'answers' | 'aliases'>): void {
    const answers = row.aliases ? row.answers.slice(0, 1) : row.answers;
    const labels = [...new Set(answers.map((text) => this.labelOf(text)))];
    for (const label of labels) label.count++;
    this.histogram[labels.length] = (this.histogram[labels.length] ?? 0) + 1;
    if (labels.length > 1 && this.listExamples.length < LIST_EXAMPLES) this.listExamples.push(answers);
    const slot = ++this.rows <= KEPT_ROWS ? this.rows - 1 : this.random.integer(this.rows);
    if (slot < KEPT_ROWS) this.kept[slot] = labels.map(({ id }) => id);
    if (this.labels.size > COUNTED_LABELS) this.forgetRareLabels();
  }

  result(): DataSummary {
    const ranked = [...this.labels.values()].sort((a, b) => b.count - a.count);
    const histogram = Array.from(this.histogram, (count) => count ?? 0);
    return {
      rows: this.rows,
      labels: ranked.slice(0, SHOWN_LABELS).map(({ text, count }) => ({ text, count })),
      distinctLabels: Math.max(this.mostLabelsHeld, this.labels.size),
      isExact: this.labelsSeen === this.labels.size,
      answersPerRow: {
        mean: sum(histogram.map((rows, answers) => rows * answers)) / this.rows,
        most: Math.max(0, histogram.length - 1),
        histogram,
      },
      baselines: this.baselines(ranked.slice(0, LARGEST_BASELINE)),
      areHitRatesExact: this.rows <= KEPT_ROWS,
      listExamples: this.listExamples,
      settings: SETTINGS,
    };
  }

  private labelOf(given: string): Label {
    const known = this.bySpelling.get(given);
    if (known) return known;
    // A copy, since a piece of a string keeps the whole chunk that it was cut from alive.
    const text = structuredClone(given);
    const key = answerKey(text);
    const label = this.labels.get(key) ?? { id: this.labelsSeen++, text, count: 0 };
    this.labels.set(key, label);
    if (this.bySpelling.size >= COUNTED_LABELS) this.bySpelling.clear();
    this.bySpelling.set(text, label);
    return label;
  }

  private forgetRareLabels(): void {
    this.mostLabelsHeld = Math.max(this.mostLabelsHeld, this.labels.size);
    const rarestFirst = [...this.labels].sort(([, a], [, b]) => a.count - b.count);
    for (const [key] of rarestFirst.slice(0, COUNTED_LABELS / 2)) this.labels.delete(key);
    this.bySpelling.clear();
  }

  private baselines(commonest: readonly Label[]): ConstantBaseline[] {
    const ranks = new Map(commonest.map(({ id }, rank) => [id, rank]));
    // Entry n counts the rows whose commonest reference answer has rank n; the last, those with none of them.
    const firstHits = new Array<number>(commonest.length + 1).fill(0);
    for (const ids of this.kept) firstHits[Math.min(commonest.length, ...ids.map((id) => ranks.get(id) ?? Infinity))]++;
    return commonest.map((_, rank) => {
      const chosen = commonest.slice(0, rank + 1);
      const coverage = sum(chosen.map(({ count }) => count)) / this.rows;
      const sampled = sum(firstHits.slice(0, rank + 1)) / this.kept.length;
      // The counts bound what a sample may say.
      const hitRate = Math.min(coverage, Math.max(sampled, chosen[0].count / this.rows));
      return { answers: chosen.map(({ text }) => text), coverage, hitRate };
    });
  }
}

export async function summariseRows(rows: AsyncIterable<Row> | Iterable<Row>): Promise<DataSummary> {
  const summariser = new DataSummariser();
  for await (const row of rows) summariser.add(row);
  return summariser.result();
}
