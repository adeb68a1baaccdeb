/** Answers that the data weighs: ProtoQA's clusters, a differential's probabilities, or a list of weights beside the answers. */
import { tidy } from './cells.ts';
import type { Cluster } from './dataset.ts';
import { parseWritten } from './literals.ts';
import { plainName, valueAt } from './paths.ts';
import { isList, isObject, type Fields } from './table.ts';

/** Where the clusters' wordings are, in ProtoQA's own files and in its copy on the Hub. */
export const PROTOQA_LAYOUTS = [
  { problem: 'question.original', answers: 'answers.clusters.*.answers', clusters: 'answers.clusters' },
  { problem: 'question', answers: 'answer-clusters.answers.*', clusters: 'answer-clusters' },
] as const;

const WEIGHT_COLUMNS = ['probabilities', 'weights', 'counts'];

type Pair = readonly [answers: unknown, weight: unknown];

function parsed(value: unknown): unknown {
  return typeof value === 'string' ? parseWritten(value) : value;
}

function zipped(answers: unknown, weights: unknown): Pair[] {
  return isList(answers) && isList(weights) && answers.length === weights.length
    ? answers.map((each, i) => [each, weights[i]])
    : [];
}

function pairsIn(fields: Fields, column: string, references: readonly string[]): readonly Pair[] {
  const layout = PROTOQA_LAYOUTS.find(({ answers }) => answers === plainName(column));
  const cell = parsed(valueAt(fields, layout?.clusters ?? column));
  if (layout && isObject(cell)) {
    if (isList(cell.count)) return zipped(cell.answers, cell.count);
    return Object.values(cell).map((cluster) => [valueAt(cluster, 'answers'), valueAt(cluster, 'count')]);
  }
  if (isList(cell) && cell.every((item): item is Pair => isList(item) && item.length === 2)) return cell;
  return (
    WEIGHT_COLUMNS.map((name) => zipped(references, parsed(valueAt(fields, name)))).find(({ length }) => length > 0) ??
    []
  );
}

/** Heaviest first. Undefined unless every answer has a weight, since a column of that name may mean something else. */
export function clustersIn(
  fields: Fields,
  columns: readonly string[],
  references: readonly string[],
): Cluster[] | undefined {
  const clusters = (columns.length === 1 ? pairsIn(fields, columns[0], references) : []).map(([answers, weight]) => ({
    answers: [answers]
      .flat()
      .map((answer) => tidy(String(answer)).trim())
      .filter((answer) => references.includes(answer)),
    weight: typeof weight === 'number' || typeof weight === 'bigint' ? Number(weight) : NaN,
  }));
  if (!clusters.every(({ weight }) => weight >= 0 && weight < Infinity)) return undefined;
  const weighed = clusters.filter(({ answers, weight }) => answers.length > 0 && weight > 0);
  return weighed.length > 0 ? weighed.sort((a, b) => b.weight - a.weight) : undefined;
}
