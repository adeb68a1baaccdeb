/**
 * Grouped-query attention over a tree of spans (see placement.ts), with no score matrix.
 *   queries [rows, heads, headWidth], pool [slots, 2 kvHeads, headWidth] -> mixed [rows, heads, headWidth]
 * Forward is an online softmax that keeps each query's log-normaliser; backward recomputes the weights from it.
 * A team's lanes share out the keys (or, for the pool's gradient, the queries). A head too wide for a thread's
 * registers is cut into *slices*, each of which repeats the dot products and accumulates its own part.
 */
import { InputError } from '../../base/errors.ts';
import type { Gpu } from '../device.ts';
import { defineKernel, lines, type Kernel } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';
import { PLACEMENT_WGSL, type Heads, type Placement } from './placement.ts';

export interface Attention extends Heads, Placement {
  readonly queries: View;
  readonly pool: View;
  readonly mixed: View;
  /** [rows, heads, 2]: the log-normaliser, and backward's dot product of `mixed` with its gradient. */
  readonly statistics: View;
  /** How many keys a query sees, on average; only for pacing and counting. */
  readonly context: number;
}

export interface AttentionGradients {
  readonly mixedGradient: View;
  readonly queryGradient: View;
  /** Added to, for the rows' own slots and for every slot before them, which are their shared prefix. */
  readonly poolGradient: View;
}

interface Variant {
  readonly lanes: number;
  readonly quads: number;
  readonly sliceQuads: number;
  /** The query heads of one team. They have the same keys and values, which it loads once for them all. */
  readonly sharing: number;
}

/** One head's vector in a shader: in registers when the head is one slice, otherwise read where it is used. */
interface HeadVector {
  readonly load: string;
  whole(quad: number): string;
  slice(quad: number): string;
}

function headVector(
  { quads, sliceQuads }: Variant,
  name: string,
  buffer: string,
  row: string,
  head: string,
): HeadVector {
  const address = `let ${name}At = ${rowOf(buffer, row)} + (${head}) * ${quads}u;\n`;
  const read = (quad: number): string => `${buffer}[${name}At + ${quad}u]`;
  const held = (quad: number): string => `${name}${quad}`;
  return sliceQuads === quads
    ? { load: address + lines(quads, (i) => `let ${held(i)} = ${read(i)};`), whole: held, slice: held }
    : { load: address, whole: read, slice: (quad) => `${buffer}[${name}At + sliceStart + ${quad}u]` };
}

function dot({ quads }: Variant, a: HeadVector, b: HeadVector): string {
  return `dot(${Array.from({ length: quads }, (_, i) => `${a.whole(i)} * ${b.whole(i)}`).join(' + ')}, vec4f(1.0))`;
}

const SHAPE = ['rows', 'firstToken', 'heads', 'kvHeads'];

/** Defines `row`, `head` and `sliceStart`. Neighbouring teams have neighbouring rows, which share most keys. */
function locate({ lanes, quads, sliceQuads }: Variant, rows: string, heads: string): string {
  const slices = quads / sliceQuads;
  return `${teams(lanes).prologue(`${rows} * (${heads}) * ${slices}u`)}
    let row = item % ${rows};
    let head = item / ${rows} / ${slices}u;
    let sliceStart = item / ${rows} % ${slices}u * ${sliceQuads}u;`;
}

function statisticsAt(row: string, head: string): string {
  return `(${rowOf('statistics', row)}) * 4u + (${head}) * 2u`;
}

/** WGSL for each of a team's query heads. `h` numbers it within the team, and `head` within the model. */
function eachHead({ sharing }: Variant, code: (h: number, head: string) => string): string {
  return lines(sharing, (h) => code(h, `head * ${sharing}u + ${h}u`));
}

function forVisibleSlots({ sharing }: Variant, body: string): string {
  return `
    let token = tokens[p.firstToken + row];
    let kvHead = head * ${sharing}u / (p.heads / p.kvHeads);
    var span = spans[token.span];
    span.end = token.slot + 1u;
    loop {
      for (var slot = span.start + lane; slot < span.end; slot += LANES) { ${body} }
      if (span.parent == NO_SPAN) { break; }
      span = spans[span.parent];
    }`;
}

/** Sums the lanes' accumulators `<name>0`, `<name>1`, ... and has one lane run `write` on each. */
function writeSlice({ sliceQuads }: Variant, name: string, write: (total: string, quad: number) => string): string {
  return `${lines(sliceQuads, (i) => `${name}${i} = teamSum(${name}${i});`)}
    if (live && lane == 0u) { ${lines(sliceQuads, (i) => write(`${name}${i}`, i))} }`;
}

function sliceOf({ quads }: Variant, buffer: string, head: string, quad: number): string {
  return `${buffer}[${rowOf(buffer, 'row')} + (${head}) * ${quads}u + sliceStart + ${quad}u]`;
}

function common({ lanes }: Variant): { threads: number; declarations: string; floats: string[] } {
  const { threads, declarations } = teams(lanes);
  return { threads, declarations: PLACEMENT_WGSL + declarations, floats: ['scale'] };
}

const forwardKernel = defineKernel('attention', (variant: Variant) => {
  const { sliceQuads, sharing } = variant;
  const query = (h: number, head: string): HeadVector => headVector(variant, `query${h}_`, 'queries', 'row', head);
  const key = headVector(variant, 'key', 'pool', 'slot', 'kvHead');
  const value = headVector(variant, 'value', 'pool', 'slot', 'p.kvHeads + kvHead');
  const start = (h: number, head: string): string => `${query(h, head).load}
    ${lines(sliceQuads, (i) => `var sum${h}_${i} = vec4f();`)}
    var largest${h} = -1e30;
    var mass${h} = 0.0;`;
  const see = (h: number, head: string): string => `{
    let score = p.scale * ${dot(variant, query(h, head), key)};
    let ratio = exp(max(-abs(score - largest${h}), -100.0));
    let kept = select(1.0, ratio, score > largest${h});
    let weight = select(ratio, 1.0, score > largest${h});
    largest${h} = max(largest${h}, score);
    mass${h} = mass${h} * kept + weight;
    ${lines(sliceQuads, (i) => `sum${h}_${i} = sum${h}_${i} * kept + weight * ${value.slice(i)};`)}
  }`;
  const end = (h: number, head: string): string => `{
    let overall = teamMax(vec4f(largest${h})).x;
    let share = exp(max(largest${h} - overall, -100.0));
    let mass = teamSum(vec4f(mass${h} * share)).x;
    ${lines(sliceQuads, (i) => `sum${h}_${i} *= share / mass;`)}
    ${writeSlice(variant, `sum${h}_`, (total, i) => `${sliceOf(variant, 'mixed', head, i)} = ${total};`)}
    if (live && lane == 0u && sliceStart == 0u) { statistics[${statisticsAt('row', head)}] = overall + log(mass); }
  }`;
  return {
    ...common(variant),
    reads: { tokens: 'Token', spans: 'Span', queries: 'vec4f', pool: 'vec4f' },
    writes: { mixed: 'vec4f', statistics: 'f32' },
    integers: [...SHAPE, ...viewParameterNames('queries', 'pool', 'mixed', 'statistics')],
    body: `${locate(variant, 'p.rows', `p.heads / ${sharing}u`)}
      ${eachHead(variant, start)}
      ${forVisibleSlots(variant, key.load + value.load + eachHead(variant, see))}
      ${eachHead(variant, end)}`,
  };
});

const queryGradientKernel = defineKernel('attentionBackwardQueries', (variant: Variant) => {
  const { sliceQuads, sharing } = variant;
  const [query, output, incoming] = ['queries', 'mixed', 'mixedGradient'].map(
    (buffer) => (h: number, head: string) => headVector(variant, `${buffer}${h}_`, buffer, 'row', head),
  );
  const key = headVector(variant, 'key', 'pool', 'slot', 'kvHead');
  const value = headVector(variant, 'value', 'pool', 'slot', 'p.kvHeads + kvHead');
  const start = (h: number, head: string): string => `
    ${[query, output, incoming].map((vector) => vector(h, head).load).join('\n')}
    let normaliser${h} = statistics[${statisticsAt('row', head)}];
    let along${h} = ${dot(variant, output(h, head), incoming(h, head))};
    if (live && lane == 0u && sliceStart == 0u) { statistics[${statisticsAt('row', head)} + 1u] = along${h}; }
    ${lines(sliceQuads, (i) => `var sum${h}_${i} = vec4f();`)}`;
  const see = (h: number, head: string): string => `{
    let weight = exp(p.scale * ${dot(variant, query(h, head), key)} - normaliser${h});
    let scoreGradient = p.scale * weight * (${dot(variant, incoming(h, head), value)} - along${h});
    ${lines(sliceQuads, (i) => `sum${h}_${i} += scoreGradient * ${key.slice(i)};`)}
  }`;
  const end = (h: number, head: string): string =>
    writeSlice(variant, `sum${h}_`, (total, i) => `${sliceOf(variant, 'queryGradient', head, i)} = ${total};`);
  const views = viewParameterNames('queries', 'pool', 'mixed', 'mixedGradient', 'queryGradient', 'statistics');
  return {
    ...common(variant),
    reads: { tokens: 'Token', spans: 'Span', queries: 'vec4f', pool: 'vec4f', mixed: 'vec4f', mixedGradient: 'vec4f' },
    writes: { queryGradient: 'vec4f', statistics: 'f32' },
    integers: [...SHAPE, ...views],
    body: `${locate(variant, 'p.rows', `p.heads / ${sharing}u`)}
      ${eachHead(variant, start)}
      ${forVisibleSlots(variant, key.load + value.load + eachHead(variant, see))}
      ${eachHead(variant, end)}`,
  };
});

// Here `row` is a slot and `head` a KV head; `reader` counts query rows from the first of this batch.
const poolGradientKernel = defineKernel('attentionBackwardPool', (variant: Variant) => {
  const { sliceQuads } = variant;
  const key = headVector(variant, 'key', 'pool', 'row', 'head');
  const value = headVector(variant, 'value', 'pool', 'row', 'p.kvHeads + head');
  const query = headVector(variant, 'query', 'queries', 'reader', 'queryHead');
  const incoming = headVector(variant, 'incoming', 'mixedGradient', 'reader', 'queryHead');
  const add = (head: string) => (total: string, i: number) =>
    `${sliceOf(variant, 'poolGradient', head, i)} += ${total};`;
  return {
    ...common(variant),
    reads: { tokens: 'Token', queries: 'vec4f', pool: 'vec4f', mixedGradient: 'vec4f', statistics: 'f32' },
    writes: { poolGradient: 'vec4f' },
    integers: [...SHAPE, ...viewParameterNames('queries', 'pool', 'mixedGradient', 'poolGradient', 'statistics')],
    body: `let slots = p.firstToken + p.rows;
      ${locate(variant, 'slots', 'p.kvHeads')}
      ${key.load}
      ${value.load}
      let sharing = p.heads / p.kvHeads;
      let first = max(row, p.firstToken) - p.firstToken;
      let end = select(tokens[row].subtreeEnd - p.firstToken, p.rows, row < p.firstToken);
      ${lines(sliceQuads, (i) => `var keySum${i} = vec4f(); var valueSum${i} = vec4f();`)}
      for (var pair = first * sharing + lane; pair < end * sharing; pair += LANES) {
        let reader = pair / sharing;
        let queryHead = head * sharing + pair % sharing;
        ${query.load}
        ${incoming.load}
        let at = ${statisticsAt('reader', 'queryHead')};
        let weight = exp(p.scale * ${dot(variant, query, key)} - statistics[at]);
        let scoreGradient = p.scale * weight * (${dot(variant, incoming, value)} - statistics[at + 1u]);
        ${lines(sliceQuads, (i) => `keySum${i} += scoreGradient * ${query.slice(i)};`)}
        ${lines(sliceQuads, (i) => `valueSum${i} += weight * ${incoming.slice(i)};`)}
      }
      ${writeSlice(variant, 'keySum', add('head'))}
      ${writeSlice(variant, 'valueSum', add('p.kvHeads + head'))}`,
  };
});

/** The widest slice on a card. Backward works on twice as many vectors, and would spill registers at forward's. */
const SLICE_QUADS = { forward: 16, backward: 8 };
/** With fewer (row, head) pairs than this, as in decoding, a card needs wide teams to be kept busy. */
const MANY_QUERIES = 4096;
const MOST_SHARING = 4;
/** What a thread's scratch has room for, in cpu/kernels/attention.ts. */
const WIDEST_CPU_HEAD = 1024;

function variantFor(gpu: Gpu, { headWidth }: Heads, cardLanes: number, cardQuads: number): Variant {
  const quads = headWidth / 4;
  if (gpu.tuning === 'software') return { lanes: 1, quads, sliceQuads: quads, sharing: 1 };
  let sliceQuads = Math.min(quads, cardQuads);
  while (quads % sliceQuads) sliceQuads--;
  return { lanes: cardLanes, quads, sliceQuads, sharing: 1 };
}

function queryVariant(gpu: Gpu, job: Attention, cardQuads: number): Variant {
  // A software adapter pays most for loads, and a card for registers.
  let sharing = gpu.tuning === 'software' ? MOST_SHARING : 1;
  while ((job.heads / job.kvHeads) % sharing) sharing--;
  return { ...variantFor(gpu, job, job.rows * job.heads < MANY_QUERIES ? 16 : 4, cardQuads), sharing };
}

function run(
  gpu: Gpu,
  kernel: (variant: Variant) => Kernel,
  variant: Variant,
  items: number,
  /** For each key that a query sees: dot products, which every slice repeats, and weighted sums. */
  [dots, sums]: readonly [number, number],
  job: Attention & Partial<AttentionGradients>,
): void {
  const { rows, firstToken, heads, kvHeads, headWidth, tokens, spans } = job;
  if (gpu.kind === 'cpu' && headWidth > WIDEST_CPU_HEAD)
    throw new InputError(`head_dim: ${headWidth} is not supported on the CPU; it must be at most ${WIDEST_CPU_HEAD}.`);
  const { queries, pool, mixed, statistics, mixedGradient, queryGradient, poolGradient } = job;
  const { buffers, parameters } = bindViews(
    { queries, pool, mixed, statistics, mixedGradient, queryGradient, poolGradient },
    { rows, firstToken, heads, kvHeads, headWidth, scale: 1 / Math.sqrt(headWidth) },
  );
  const slices = variant.quads / variant.sliceQuads;
  const flops = 2 * (slices * dots + sums) * rows * heads * headWidth * job.context;
  gpu.dispatch(kernel(variant), {
    buffers: { ...buffers, tokens, spans },
    parameters,
    groups: teamGroups((items * slices) / variant.sharing, variant.lanes),
    work: 4 * flops,
    flops,
  });
}

export function attention(gpu: Gpu, job: Attention): void {
  run(gpu, forwardKernel, queryVariant(gpu, job, SLICE_QUADS.forward), job.rows * job.heads, [1, 1], job);
}

/** Only for a training batch, in which token i has slot i and every slot before `firstToken` is an ancestor. */
export function attentionBackward(gpu: Gpu, job: Attention & AttentionGradients): void {
  run(gpu, queryGradientKernel, queryVariant(gpu, job, SLICE_QUADS.backward), job.rows * job.heads, [2, 1], job);
  const poolVariant = variantFor(gpu, job, 16, SLICE_QUADS.backward);
  run(gpu, poolGradientKernel, poolVariant, (job.firstToken + job.rows) * job.kvHeads, [2, 2], job);
}
