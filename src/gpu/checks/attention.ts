import { attention, attentionBackward } from '../kernels/attention.ts';
import { decodesAtOnce, rotateAndAttend } from '../kernels/attention/decoding.ts';
import { tokenWords, type Heads, type Token } from '../kernels/placement.ts';
import { ropeTable } from '../kernels/rope.ts';
import { check, range, total, type Grid, type KernelCheck } from './harness.ts';

/** The first node is a prefix from an earlier batch. Each entry is a node's length and its parent, depth-first. */
type Tree = readonly (readonly [length: number, parent: number])[];
const ROOT = -1;

type Shape = Heads & { readonly window?: number; readonly turnedWidth?: number; readonly gainOffset?: number };

function nameOf({ heads, kvHeads, headWidth, window }: Shape): string {
  return `${heads} heads on ${kvHeads}, ${headWidth} wide${window ? `, in a window of ${window}` : ''}`;
}

export function place(tree: Tree): { placed: Token[]; paths: number[]; visible: number[][] } {
  const starts = range(tree.length, (node) => total(node, (earlier) => tree[earlier][0]));
  const slotsOf = (node: number): number[] =>
    node === ROOT ? [] : [...slotsOf(tree[node][1]), ...range(tree[node][0], (i) => starts[node] + i)];
  const nodeOf = tree.flatMap(([length], node) => range(length, () => node));
  const visible = nodeOf.map((node, slot) => slotsOf(node).filter((seen) => seen <= slot));
  const paths = range(tree.length, slotsOf);
  // A node shares the path of its first child, if it has one.
  const pathOf = (node: number): number =>
    tree[node + 1]?.[1] === node ? pathOf(node + 1) : total(node, (earlier) => paths[earlier].length);
  const placed = nodeOf.map((node, slot) => ({
    position: visible[slot].length - 1,
    slot,
    path: pathOf(node),
    reach: visible.findLastIndex((seen) => seen.includes(slot)) + 1,
  }));
  return { placed, paths: paths.flat(), visible };
}

/** Attention with its score matrix written out, and the textbook gradients. Adds to `poolGradient`. */
function reference(
  shape: Shape,
  visible: number[][],
  queries: Grid,
  pool: Grid,
  incoming: Grid,
  poolGradient: Grid,
): [Grid, Grid] {
  const { heads, kvHeads, headWidth } = shape;
  const [mixed, queryGradient] = range(2, () => queries.map((row) => row.map(() => 0)));
  const { scale = 1 / Math.sqrt(headWidth), window = Infinity } = shape;
  for (const [row, path] of visible.entries()) {
    const slots = path.slice(-window);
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

export function attentionCheck(shape: Shape, tree: Tree): KernelCheck {
  const { heads, kvHeads, headWidth } = shape;
  return check(`attention, ${nameOf(shape)}`, async (bench, gpu) => {
    const { placed, paths, visible } = place(tree);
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
      placed,
      tokens: bench.words(tokenWords(placed)),
      paths: bench.words(paths),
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

/** Rows come in threes with one prompt, and all the prompts open alike. Slots are in no order. */
function decodingCheck(shape: Shape, rows: number, hasNorms: boolean): KernelCheck {
  const { heads, kvHeads, headWidth } = shape;
  return check(`decoding ${rows} rows, ${nameOf(shape)}`, async (bench, gpu) => {
    let slots = 0;
    const fresh = (count: number): number[] => range(count, () => slots++);
    const opening = fresh(5);
    const prompts = range(Math.ceil(rows / 3), (i) => [...opening, ...fresh([70, 0, 9][i % 3])]);
    const inOrder = range(rows, (row) => [...prompts[Math.floor(row / 3)], ...fresh([1, 66, 7, 2][row % 4])]);
    const visible = inOrder.map((path) => path.map((slot) => (slot % 2 ? slot : 2 * Math.ceil(slots / 2) - slot)));
    const tokens = visible.map((path, row) => ({
      position: path.length - 1,
      slot: path[path.length - 1],
      path: total(row, (earlier) => visible[earlier].length),
      reach: path.findIndex((slot, position) => slot !== visible[row - 1]?.[position]),
    }));

    const [qkv, before] = [
      bench.grid(rows, (heads + 2 * kvHeads) * headWidth),
      bench.grid(slots + 2, 2 * kvHeads * headWidth),
    ];
    const [queryGain, keyGain] = range(2, () => bench.grid(1, headWidth));
    const { turnedWidth = headWidth, gainOffset = 0 } = shape;
    const half = turnedWidth / 2;
    const frequencies = range(half, (pair) => 2 ** -pair);
    const prepared = qkv.map((row, r) =>
      range(heads + 2 * kvHeads, (head) => {
        const raw = row.slice(head * headWidth, (head + 1) * headWidth);
        if (head >= heads + kvHeads) return raw;
        const rms = Math.sqrt(total(headWidth, (i) => raw[i] ** 2) / headWidth + 0.01);
        const x = hasNorms
          ? raw.map((value, i) => (value / rms) * ((head < heads ? queryGain : keyGain)[0][i] + gainOffset))
          : raw;
        return x.map((value, i) => {
          if (i >= turnedWidth) return value;
          const angle = tokens[r].position * frequencies[i % half];
          return value * Math.cos(angle) + (i < half ? -x[i + half] : x[i - half]) * Math.sin(angle);
        });
      }).flat(),
    );
    const queries = prepared.map((row) => row.slice(0, heads * headWidth));
    const after = before.map(
      (old, slot) => prepared[tokens.findIndex((token) => token.slot === slot)]?.slice(heads * headWidth) ?? old,
    );
    const [expected] = reference(shape, visible, queries, after, queries, structuredClone(after));

    const placed = [tokens[0], ...tokens];
    const placement = {
      rows,
      placed,
      firstToken: 1,
      tokens: bench.words(tokenWords(placed)),
      paths: bench.words(visible.flat()),
    };
    const job = { ...shape, ...placement, mixed: bench.blank(rows, heads * headWidth) };
    if (decodesAtOnce(gpu, shape)) {
      const norms = { queryGain: bench.matrix(queryGain), keyGain: bench.matrix(keyGain), gainOffset, epsilon: 0.01 };
      const [table, pool] = [bench.upload(ropeTable(frequencies, 1, 150, headWidth / 2)), bench.matrix(before)];
      rotateAndAttend(gpu, { ...job, table, pool, qkv: bench.matrix(qkv), norms: hasNorms ? norms : undefined });
      await bench.expectMatrix('pool', pool, after);
    } else {
      const statistics = bench.blank(rows, 2 * heads);
      attention(gpu, { ...job, statistics, queries: bench.matrix(queries), pool: bench.matrix(after) });
    }
    await bench.expectMatrix('output', job.mixed, expected);
  });
}

export const BRANCHING: Tree = [
  [19, ROOT],
  [3, 0],
  [1, 1],
  [17, 1],
  [2, 3],
  [5, 3],
  [1, 0],
];
export const BUSHY: Tree = [[5, ROOT], ...range(30, (i) => [9 + (i % 4), 0] as const)];

const LONG: Tree = [
  [45, ROOT],
  [70, 0],
  [33, 1],
  [40, 0],
];

/** A software adapter takes minutes to compile their shaders. */
export const WIDE_HEAD_CHECKS = [
  attentionCheck({ heads: 2, kvHeads: 2, headWidth: 128 }, BRANCHING),
  decodingCheck({ heads: 2, kvHeads: 1, headWidth: 256 }, 2, true),
];

export const attentionChecks = [
  ...WIDE_HEAD_CHECKS,
  attentionCheck({ heads: 1, kvHeads: 1, headWidth: 4 }, [
    [0, ROOT],
    [1, 0],
  ]),
  attentionCheck({ heads: 6, kvHeads: 2, headWidth: 12 }, BRANCHING),
  attentionCheck({ heads: 3, kvHeads: 1, headWidth: 64 }, BRANCHING),
  attentionCheck({ heads: 2, kvHeads: 1, headWidth: 40 }, LONG),
  attentionCheck({ heads: 14, kvHeads: 2, headWidth: 12 }, BUSHY),
  attentionCheck({ heads: 2, kvHeads: 1, headWidth: 40, window: 37, scale: 0.1 }, LONG),
  attentionCheck({ heads: 6, kvHeads: 2, headWidth: 12, window: 3 }, BRANCHING),
  decodingCheck(
    { heads: 7, kvHeads: 1, headWidth: 24, window: 9, turnedWidth: 16, gainOffset: 1, scale: 0.1 },
    4,
    true,
  ),
  decodingCheck({ heads: 32, kvHeads: 16, headWidth: 16, window: 70, turnedWidth: 0 }, 18, true),
  decodingCheck({ heads: 3, kvHeads: 1, headWidth: 64 }, 5, false),
  decodingCheck({ heads: 7, kvHeads: 1, headWidth: 24 }, 2, true),
  // Enough workgroups for two rows to share one, and then four.
  decodingCheck({ heads: 24, kvHeads: 8, headWidth: 8 }, 17, false),
  decodingCheck({ heads: 32, kvHeads: 16, headWidth: 16 }, 18, true),
];
