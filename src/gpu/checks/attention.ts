import { attention, attentionBackward } from '../kernels/attention.ts';
import { NO_SPAN, type Heads } from '../kernels/placement.ts';
import { check, range, total, type Grid, type KernelCheck } from './harness.ts';

/** The first span is a prefix from an earlier batch. Each entry is a span's length and its parent, depth-first. */
type Tree = readonly (readonly [length: number, parent: number])[];

function place(tree: Tree): { tokens: number[]; spans: number[]; visible: number[][] } {
  const starts = range(tree.length, (span) => total(span, (earlier) => tree[earlier][0]));
  const slotsOf = (span: number): number[] =>
    span === NO_SPAN ? [] : [...slotsOf(tree[span][1]), ...range(tree[span][0], (i) => starts[span] + i)];
  const spanOf = tree.flatMap(([length], span) => range(length, () => span));
  const visible = spanOf.map((span, slot) => slotsOf(span).filter((seen) => seen <= slot));
  const subtreeEnd = (slot: number): number => visible.findLastIndex((seen) => seen.includes(slot)) + 1;
  return {
    tokens: spanOf.flatMap((span, slot) => [visible[slot].length - 1, slot, span, subtreeEnd(slot)]),
    spans: tree.flatMap(([length, parent], span) => [starts[span], starts[span] + length, parent, 0]),
    visible,
  };
}

/** Attention with its score matrix written out, and the textbook gradients. Adds to `poolGradient`. */
function reference(
  shape: Heads,
  visible: number[][],
  queries: Grid,
  pool: Grid,
  incoming: Grid,
  poolGradient: Grid,
): [Grid, Grid] {
  const { heads, kvHeads, headWidth } = shape;
  const [mixed, queryGradient] = range(2, () => queries.map((row) => row.map(() => 0)));
  const scale = 1 / Math.sqrt(headWidth);
  for (const [row, slots] of visible.entries()) {
    for (let head = 0; head < heads; head++) {
      const q = head * headWidth;
      const k = Math.floor(head / (heads / kvHeads)) * headWidth;
      const v = k + kvHeads * headWidth;
      const masses = slots.map((slot) =>
        Math.exp(scale * total(headWidth, (i) => queries[row][q + i] * pool[slot][k + i])),
      );
      const mass = total(slots.length, (s) => masses[s]);
      const weights = masses.map((own) => own / mass);
      const weightGradients = slots.map((slot) => total(headWidth, (i) => incoming[row][q + i] * pool[slot][v + i]));
      const mean = total(slots.length, (s) => weights[s] * weightGradients[s]);
      for (const [s, slot] of slots.entries()) {
        const scoreGradient = scale * weights[s] * (weightGradients[s] - mean);
        for (let i = 0; i < headWidth; i++) {
          mixed[row][q + i] += weights[s] * pool[slot][v + i];
          queryGradient[row][q + i] += scoreGradient * pool[slot][k + i];
          poolGradient[slot][k + i] += scoreGradient * queries[row][q + i];
          poolGradient[slot][v + i] += weights[s] * incoming[row][q + i];
        }
      }
    }
  }
  return [mixed, queryGradient];
}

export function attentionCheck(shape: Heads, tree: Tree): KernelCheck {
  const { heads, kvHeads, headWidth } = shape;
  return check(`attention, ${heads} heads on ${kvHeads}, ${headWidth} wide`, async (bench, gpu) => {
    const { tokens, spans, visible } = place(tree);
    const firstToken = tree[0][0];
    const rows = visible.length - firstToken;
    const [queries, incoming] = range(2, () => bench.grid(rows, heads * headWidth));
    const [pool, poolGradient] = range(2, () => bench.grid(visible.length, 2 * kvHeads * headWidth));
    // Scores far beyond what exp can hold in f32.
    queries[0] = queries[0].map((value) => value * 64);
    const job = {
      ...shape,
      rows,
      firstToken,
      tokens: bench.words(tokens),
      spans: bench.words(spans),
      context: 50,
      queries: bench.matrix(queries),
      pool: bench.matrix(pool),
      mixed: bench.blank(rows, heads * headWidth),
      statistics: bench.blank(rows, 2 * heads),
      mixedGradient: bench.matrix(incoming),
      queryGradient: bench.blank(rows, heads * headWidth),
      poolGradient: bench.matrix(poolGradient),
    };
    attention(gpu, job);
    attentionBackward(gpu, job);
    const [mixed, queryGradient] = reference(shape, visible.slice(firstToken), queries, pool, incoming, poolGradient);
    await bench.expectMatrix('forward', job.mixed, mixed);
    await bench.expectMatrix('query gradient', job.queryGradient, queryGradient);
    await bench.expectMatrix('key and value gradient', job.poolGradient, poolGradient, 1e-3);
  });
}

const BRANCHING: Tree = [
  [19, NO_SPAN],
  [3, 0],
  [1, 1],
  [17, 1],
  [2, 3],
  [5, 3],
  [1, 0],
];
const BUSHY: Tree = [[5, NO_SPAN], ...range(30, (i) => [9 + (i % 4), 0] as const)];

export const attentionChecks = [
  attentionCheck({ heads: 1, kvHeads: 1, headWidth: 4 }, [
    [0, NO_SPAN],
    [1, 0],
  ]),
  attentionCheck({ heads: 6, kvHeads: 2, headWidth: 12 }, BRANCHING),
  attentionCheck({ heads: 3, kvHeads: 1, headWidth: 64 }, BRANCHING),
  attentionCheck({ heads: 2, kvHeads: 2, headWidth: 128 }, BRANCHING),
  // Enough queries for a card's narrow teams.
  attentionCheck({ heads: 14, kvHeads: 2, headWidth: 12 }, BUSHY),
];
