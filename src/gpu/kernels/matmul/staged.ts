/**
 * The variants for 8 to 128 rows on a graphics card, as in decoding, and for LoRA's narrow products. A workgroup stages a few
 * rows of the left operand in workgroup memory. Each of its teams makes four columns for all those rows, and its lanes split
 * the depth, so a right quad goes from memory to the one thread that uses it. At the end, lane i adds up the team's row i.
 *
 * Decoding pays for every dispatch, so these can also do the work before or after the product (see `Fusion`).
 */
import { defineKernel, lines, SIGMOID_WGSL, type KernelSource } from '../../kernel.ts';
import { rowOf, viewParameterNames } from '../../view.ts';
import { declareSums, matmulSource, multiplyStep, products } from './blocks.ts';
import type { Fusion, Product, Signature, Variant } from './blocks.ts';

interface Staging {
  readonly rowBlocks: 2 | 4;
  readonly teams: 4 | 8 | 16;
  /** Whether a team adds up by subgroup operations, which spare it most of its barriers. */
  readonly shuffles?: boolean;
}

const LANES = 16;
const MOST_THREADS = 256;
const SLAB_QUADS = 512;

function threadsOf({ teams }: Staging, { ranks = 0 }: Fusion): number {
  return LANES * (teams + ranks / 4);
}

function sumsAtOnce(threads: number): number {
  return threads < MOST_THREADS ? 4 : 2;
}

/** With a quad of padding for each team, against bank conflicts. */
function strideOf(threads: number): number {
  return threads + threads / LANES;
}

/** Loads come before the barrier, so that they overlap the wait for the slab's last readers. */
function loop(product: Product, staging: Staging, fusion: Fusion): string {
  const { left, right, steps } = product;
  const { rowBlocks, teams } = staging;
  const [height, threads] = [4 * rowBlocks, threadsOf(staging, fusion)];
  const slabSteps = SLAB_QUADS / height;
  const [leftRounds, rightRounds] = [Math.ceil(SLAB_QUADS / threads), slabSteps / LANES];
  const position = left.alongDepth
    ? `let step = i % ${slabSteps}u; let part = i / ${slabSteps}u % 4u; let block = i / ${4 * slabSteps}u;`
    : `let block = i % ${rowBlocks}u; let part = i / ${rowBlocks}u % 4u; let step = i / ${height}u;`;
  const forLeft = (code: (round: number) => string): string =>
    lines(
      leftRounds,
      (round) => `{ let i = thread + ${round * threads}u; ${position}
      if (i < ${SLAB_QUADS}u && first + step < ${steps}) { ${code(round)} } }`,
    );
  const forRight = (code: (round: number) => string): string =>
    lines(
      rightRounds,
      (round) => `{ let within = lane + ${round * LANES}u; let step = first + within;
      if (step < ${steps}) { ${code(round)} } }`,
    );
  const block = (round: number, quad: (part: number) => string): string =>
    `fetched${round} = mat4x4f(${[0, 1, 2, 3].map(quad).join(', ')});`;
  const fetch = (round: number): string => {
    const own = block(round, (part) => `${right.name}Part(columnBlock, step, ${part}u)`);
    const rank = block(round, (part) => `adapter[${rowOf('adapter', `(team - ${teams}u) * 4u + ${part}u`)} + step]`);
    return fusion.ranks ? `if (team < ${teams}u) { ${own} } else { ${rank} }` : own;
  };
  const multiply = (round: number): string =>
    multiplyStep(product, { rowBlocks, columnBlocks: 1 }, (side, index, part) =>
      side === 'left' ? `slab[${(4 * index + part) * slabSteps}u + within]` : `fetched${round}[${part}]`,
    );
  return `for (var first = 0u; first < ${steps}; first += ${slabSteps}u) {
    ${lines(leftRounds, (round) => `var staged${round} = vec4f();`)}
    ${lines(rightRounds, (round) => `var fetched${round} = mat4x4f();`)}
    ${forLeft((round) => `staged${round} = ${left.name}Part(rowBlock + block, first + step, part);`)}
    ${forRight(fetch)}
    workgroupBarrier();
    ${forLeft((round) => `slab[(block * 4u + part) * ${slabSteps}u + step] = staged${round};`)}
    workgroupBarrier();
    ${forRight(multiply)}
  }`;
}

/**
 * Adds up `total`, where a lane's sum i is of row `i * span + lane % span`. The slab has room for a few sums of every thread
 * at a time.
 */
function throughSlab(sums: readonly string[], span: number, threads: number): string {
  const [count, stride] = [Math.min(sums.length, sumsAtOnce(threads)), strideOf(threads)];
  const round = (index: number): string => `workgroupBarrier();
    ${lines(count, (i) => `slab[${i * stride}u + team * ${LANES + 1}u + lane] = ${sums[index * count + i]};`)}
    workgroupBarrier();
    if (lane / ${span * count}u == ${index}u) {
      let first = lane / ${span}u % ${count}u * ${stride}u + team * ${LANES + 1}u + lane % ${span}u;
      for (var i = 0u; i < ${LANES}u; i += ${span}u) { total += slab[first + i]; }
    }`;
  return lines(sums.length / count, round);
}

/**
 * WGSL promises subgroups of at least four, but not that they are full, nor which threads they hold. So each thread asks
 * whether the three that it would shuffle with are there, and are its neighbours in the team.
 */
const FIND_STRAYS = `let seat = team * ${LANES}u + lane;
  let present = (subgroupBallot(true)[inSubgroup / 32u] >> (inSubgroup & 28u)) & 15u;
  let partners = vec2u(subgroupShuffleXor(seat, 1u), subgroupShuffleXor(seat, 2u));
  if (present != 15u || any(partners != (vec2u(seat) ^ vec2u(1u, 2u)))) { atomicStore(&strays, 1u); }`;

/** Defines `total`. With shuffles, four lanes first add up among themselves, which leaves each a quarter of the rows. */
function reduction({ rowBlocks, shuffles }: Staging, threads: number): string {
  const named = (count: number, name: (i: number) => string): string[] =>
    Array.from({ length: count }, (_, i) => name(i));
  const sums = named(4 * rowBlocks, (row) => `sum${row}_0`);
  if (!shuffles) return `var total = vec4f(); ${throughSlab(sums, 1, threads)}`;
  const fold = (into: string, from: readonly string[], bit: number): string =>
    lines(from.length / 2, (i) => {
      const [even, odd, isOdd] = [from[2 * i], from[2 * i + 1], `(lane & ${bit}u) != 0u`];
      return `let ${into}${i} = select(${even}, ${odd}, ${isOdd}) + subgroupShuffleXor(select(${odd}, ${even}, ${isOdd}), ${bit}u);`;
    });
  const [pairs, quads] = [named(2 * rowBlocks, (i) => `pair${i}`), named(rowBlocks, (i) => `quad${i}`)];
  return `var total = vec4f();
    if (workgroupUniformLoad(&strays) == 0u) {
      ${fold('pair', sums, 1)} ${fold('quad', pairs, 2)} ${throughSlab(quads, 4, threads)}
    } else { ${throughSlab(sums, 1, threads)} }`;
}

/** The last teams have made the adapter's middle, and the others take its product with `b2`. */
function throughAdapter({ rowBlocks, teams }: Staging, ranks: number): string {
  const quads = ranks / 4;
  const weightsAt = `${quads * LANES}u + team * ${ranks}u`;
  const parts = [0, 1, 2, 3].map((part) => `slab[${weightsAt} + ${part * quads}u + i]`);
  return `workgroupBarrier();
    if (team >= ${teams}u) {
      let low = total * p.adapterScale;
      slab[(team - ${teams}u) * ${LANES}u + lane] = low;
      if (group < down && lane < ${4 * rowBlocks}u && row < p.rows) { a2[${rowOf('a2', 'row')} + team - ${teams}u] = low; }
    } else {
      for (var i = lane; i < ${ranks}u; i += ${LANES}u) {
        slab[${weightsAt} + i] = b2[${rowOf('b2', `min(columnBlock * 4u + i / ${quads}u, p.columns - 1u)`)} + i % ${quads}u];
      }
    }
    workgroupBarrier();
    if (team >= ${teams}u) { return; }
    for (var i = 0u; i < ${quads}u; i++) { total += slab[i * ${LANES}u + lane] * mat4x4f(${parts.join(', ')}); }`;
}

/** The first half of the teams have gates, and the second half what those gate. */
function gating({ rowBlocks, teams }: Staging): string {
  return `let live = lane < ${4 * rowBlocks}u && row < p.rows && hiddenBlock < p.columns / 8u;
    if (live) { total = store(row, columnBlock, total); }
    workgroupBarrier();
    slab[team * ${LANES}u + lane] = total;
    workgroupBarrier();
    if (live && team < ${teams / 2}u) {
      hidden[${rowOf('hidden', 'row')} + hiddenBlock] = total * sigmoidOf(total) * slab[(team + ${teams / 2}u) * ${LANES}u + lane];
    }`;
}

function withFusion(source: KernelSource, { ranks, gated }: Fusion): KernelSource {
  const reads = ranks ? ['adapter', 'b2'] : [];
  const writes = ranks ? ['a2'] : gated ? ['hidden'] : [];
  const quads = (names: string[]): Record<string, string> => Object.fromEntries(names.map((name) => [name, 'vec4f']));
  return {
    ...source,
    reads: { ...source.reads, ...quads(reads) },
    writes: { ...source.writes, ...quads(writes) },
    integers: [...source.integers, ...viewParameterNames(...reads, ...writes)],
    floats: ranks ? ['scale', 'adapterScale'] : ['scale'],
  };
}

const kernel = defineKernel('matmul.staged', (whole: Signature, staging: Staging, fusion: Fusion) => {
  const { rowBlocks, teams, shuffles } = staging;
  const { ranks, gated } = fusion;
  const signature = { ...whole, second: whole.second && !ranks };
  const [height, threads] = [4 * rowBlocks, threadsOf(staging, fusion)];
  const quads = Math.max(SLAB_QUADS, sumsAtOnce(threads) * strideOf(threads));
  // Neighbouring threads read neighbouring quads of the right operand.
  const seats =
    signature.layout === 'nt'
      ? `let lane = thread % ${LANES}u; let team = thread / ${LANES}u;`
      : `let team = thread % ${teams}u; let lane = thread / ${teams}u;`;
  const columns = gated
    ? `let hiddenBlock = group / down * ${teams / 2}u + team % ${teams / 2}u;
      let columnBlock = hiddenBlock + team / ${teams / 2}u * (p.columns / 8u);`
    : `let columnBlock = group / down * ${teams}u + team;`;
  const source = matmulSource(signature, {
    feature: shuffles ? 'subgroups' : undefined,
    threads,
    declarations: `${SIGMOID_WGSL} var<workgroup> slab: array<vec4f, ${quads}>;
      ${shuffles ? 'var<workgroup> strays: atomic<u32>;' : ''}`,
    body: `${seats}
      ${shuffles ? FIND_STRAYS : ''}
      // Neighbouring workgroups share their columns, so the weights come from memory once.
      let down = (p.rows + ${height - 1}u) / ${height}u;
      let rowBlock = group % down * ${rowBlocks}u;
      ${columns}
      ${declareSums({ rowBlocks, columnBlocks: 1 })}
      ${products(signature)
        .map((product) => loop(product, staging, fusion))
        .join('\n')}
      ${reduction(staging, threads)}
      let row = rowBlock * 4u + lane;
      ${ranks ? throughAdapter(staging, ranks) : ''}
      ${gated ? gating(staging) : `if (lane < ${height}u) { store(row, columnBlock, total); }`}`,
  });
  return withFusion(source, fusion);
});

export function staged(staging: Staging): Variant {
  const [height, width] = [4 * staging.rowBlocks, 4 * staging.teams];
  return (signature, rows, columns, { ranks, gated }) => {
    // Every workgroup makes the adapter's middle anew, so a large one is better made once.
    const hasRoom = ranks && ranks <= width && threadsOf(staging, { ranks }) <= MOST_THREADS;
    const fusion = gated ? { gated } : hasRoom ? { ranks } : {};
    const groups = Math.ceil(rows / height) * Math.ceil(columns / width);
    return { kernel: kernel(signature, staging, fusion), groups, tiles: groups, height, width, fusion };
  };
}
