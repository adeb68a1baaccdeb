/**
 * All that lies between a decoded token's projection and its attention's output, in one dispatch for a graphics card:
 * QK-norm, RoPE, filing the key and the value, and attention. It keeps nothing for a backward pass.
 *   qkv [rows, heads + 2 kvHeads, headWidth], pool [slots, 2 kvHeads, headWidth] -> mixed [rows, heads, headWidth]
 *
 * No row sees another's token, so a workgroup needs no other. It takes one KV head of a few neighbouring rows, and reads what
 * their paths have in common once for all their queries, and then each row's own keys. Keys come in *rounds* of 64, straight
 * from the pool: four lanes share a key's dot products, and then a thread adds up one quad of every few values.
 */
import type { Gpu } from '../../device.ts';
import { defineKernel, lines, type Cost } from '../../kernel.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../../view.ts';
import { NO_WINDOW, TOKEN_WGSL, WINDOW_WGSL, type Heads, type Placement } from '../placement.ts';
import { pairing, type Rope } from '../rope.ts';
import { attentionParameters, keysSeen } from './job.ts';

export interface Decoding extends Placement, Omit<Rope, 'queries'> {
  readonly mixed: View;
  readonly norms?: {
    readonly queryGain: View;
    readonly keyGain: View;
    readonly gainOffset?: number;
    readonly epsilon: number;
  };
}

interface Shape {
  /** In a head. */
  readonly quads: number;
  /** The query heads of one KV head. */
  readonly sharing: number;
  /** Of a workgroup. */
  readonly rows: number;
  readonly norms: boolean;
}

const THREADS = 256;
const ROUND = 64;
const LANES = THREADS / ROUND;
/** Between two lanes' parts of a round's scores. With this padding, neither writers nor readers meet bank conflicts. */
const PART_STRIDE = ROUND + 8;
/** The threads that share one query's softmax, with four keys each. */
const SOFTMAX = ROUND / 4;
/** A thread keeps a quad of sums for each. */
const MOST_QUERIES = 8;
const MOST_ROWS = 4;
/** With fewer workgroups than this, a card gains more from having many than from their sharing keys. */
const FEWEST_GROUPS = 64;

/** A thread turns one quad of a query or a key, with its partner. */
function rotate({ quads, sharing, rows, norms }: Shape): string {
  const half = quads / 2;
  const gain = (quad: string): string =>
    `(select(queryGain[p.queryGainStart + ${quad}], keyGain[p.keyGainStart + ${quad}], isKey) + p.gainOffset)`;
  const norm = `
    parts[thread] = dot(low, low) + dot(high, high);
    workgroupBarrier();
    if (turns) {
      var squares = 0.0;
      for (var i = 0u; i < ${half}u; i++) { squares += parts[thread - column + i]; }
      let factor = 1.0 / sqrt(squares / ${4 * quads}.0 + p.epsilon);
      low = low * factor * ${gain('own')};
      high = high * factor * ${gain('own + apart')};
    }`;
  return `{
    let column = thread % ${half}u;
    ${pairing('column', 'p.turned', `${half}u`)}
    let vector = thread / ${half}u % ${sharing + 1}u;
    let member = thread / ${half * (sharing + 1)}u;
    let turns = member < members;
    let isKey = vector == ${sharing}u;
    let head = select(kvHead * ${sharing}u + vector, p.heads + kvHead, isKey);
    let at = ${rowOf('qkv', 'firstRow + member')} + head * ${quads}u + own;
    var low = vec4f();
    var high = vec4f();
    if (turns) { low = qkv[at]; high = qkv[at + apart]; }
    ${norms ? norm : ''}
    if (member < ${rows}u) {
      let token = tokens[p.firstToken + firstRow + min(member, members - 1u)];
      let turn = array(table[token.position * ${quads}u + 2u * column], table[token.position * ${quads}u + 2u * column + 1u]);
      let cosines = vec4f(turn[0].xz, turn[1].xz);
      let sines = vec4f(turn[0].yw, turn[1].yw);
      let turned = array(low * cosines - high * sines, high * cosines + low * sines);
      let to = ${rowOf('pool', 'token.slot')} + kvHead * ${quads}u + own;
      ${lines(2, (i) => `if (!isKey) { queries[(member * ${sharing}u + vector) * ${quads}u + own + ${i}u * apart] = turned[${i}]; }`)}
      if (isKey && turns) {
        ${lines(2, (i) => `pool[to + ${i}u * apart] = turned[${i}];`)}
        ${lines(2, (i) => `pool[to + toValues + ${i}u * apart] = qkv[at + toValues + ${i}u * apart];`)}
      }
    }
  }
  storageBarrier();
  workgroupBarrier();`;
}

/** How many threads add up each quad of the values. */
const addersOf = ({ quads }: Shape): number => Math.min(ROUND, Math.floor(THREADS / quads));

/** Shows `path`, from position `start` up to `end`, to `count` of the workgroup's queries. */
function attend(shape: Shape, firstQuery: number, count: number): string {
  const { quads } = shape;
  const each = (code: (query: number) => string): string => lines(count, (i) => code(firstQuery + i));
  const score = (k: number): string =>
    Array.from({ length: LANES }, (_, lane) => `parts[partsAt + ${lane * PART_STRIDE + k * SOFTMAX}u]`).join(' + ');
  const keyAt = `${rowOf('pool', 'paths[path + round + key]')} + kvHead * ${quads}u`;
  return `for (var round = start; round < end; round += ${ROUND}u) {
    let keys = min(end - round, ${ROUND}u);
    {
      let key = thread / ${LANES}u;
      ${each((query) => `var part${query} = vec4f();`)}
      if (key < keys) {
        let at = ${keyAt};
        for (var i = 0u; i < ${Math.ceil(quads / LANES)}u; i++) {
          let column = i * ${LANES}u + thread % ${LANES}u;
          if (column >= ${quads}u) { break; }
          let quad = pool[at + column];
          ${each((query) => `part${query} += quad * queries[${query * quads}u + column];`)}
        }
      }
      ${each((query) => `parts[(${query * LANES}u + thread % ${LANES}u) * ${PART_STRIDE}u + key] = dot(part${query}, vec4f(1.0));`)}
    }
    workgroupBarrier();

    let weighs = query - ${firstQuery}u < ${count}u;
    let seen = ownKeys < vec4u(keys);
    var scores = vec4f();
    if (weighs) {
      scores = select(vec4f(UNSEEN), p.scale * vec4f(${[0, 1, 2, 3].map(score).join(', ')}), seen);
      shares[thread] = max(max(scores.x, scores.y), max(scores.z, scores.w));
    }
    workgroupBarrier();
    if (weighs) {
      var peak = largest;
      for (var i = 0u; i < ${SOFTMAX}u; i++) { peak = max(peak, shares[query * ${SOFTMAX}u + i]); }
      let own = select(vec4f(), exp(max(scores - peak, vec4f(-100.0))), seen);
      let kept = exp(max(largest - peak, -100.0));
      largest = peak;
      mass = mass * kept + dot(own, vec4f(1.0));
      ${lines(4, (k) => `weights[query * ${ROUND}u + ownKeys[${k}]] = own[${k}];`)}
      if (thread % ${SOFTMAX}u == 0u) { factors[query] = kept; }
    }
    workgroupBarrier();

    ${each((query) => `sum${query} *= factors[${query}];`)}
    for (var i = 0u; i < ${Math.ceil(ROUND / addersOf(shape))}u; i++) {
      let key = i * ${addersOf(shape)}u + adder;
      if (adder < ${addersOf(shape)}u && key < keys) {
        let quad = pool[${keyAt} + toValues + thread % ${quads}u];
        ${each((query) => `sum${query} += weights[${query * ROUND}u + key] * quad;`)}
      }
    }
  }`;
}

/** Adds up the threads' sums of one query, and writes its output. */
function finish(shape: Shape, query: number): string {
  const { quads, sharing } = shape;
  const [member, head] = [Math.floor(query / sharing), query % sharing];
  return `
    queries[thread] = sum${query};
    workgroupBarrier();
    if (thread < ${quads}u && ${member}u < members) {
      var total = vec4f();
      var whole = 0.0;
      for (var i = 0u; i < ${addersOf(shape)}u; i++) { total += queries[i * ${quads}u + thread]; }
      for (var i = 0u; i < ${SOFTMAX}u; i++) { whole += shares[${query * SOFTMAX}u + i]; }
      mixed[${rowOf('mixed', `firstRow + ${member}u`)} + (kvHead * ${sharing}u + ${head}u) * ${quads}u + thread] = total / whole;
    }
    workgroupBarrier();`;
}

const kernel = defineKernel('attention.decoding', (shape: Shape) => {
  const { quads, sharing, rows, norms } = shape;
  const queries = rows * sharing;
  const gains = norms ? ['queryGain', 'keyGain'] : [];
  const own = (member: number): string => `if (${member}u < members) {
    let token = tokens[p.firstToken + firstRow + ${member}u];
    let path = token.path;
    let start = max(inCommon, firstSeen(token.position));
    let end = token.position + 1u;
    ${attend(shape, member * sharing, sharing)}
  }`;
  const together = `
    if (members > 1u) { inCommon = tokens[p.firstToken + firstRow + 1u].reach; }
    for (var i = 2u; i < members; i++) { inCommon = min(inCommon, tokens[p.firstToken + firstRow + i].reach); }
    // Windows that have left the start begin at different places.
    for (var i = 0u; i < members; i++) { if (tokens[p.firstToken + firstRow + i].position >= p.window) { inCommon = 0u; } }
    {
      let path = tokens[p.firstToken + firstRow].path;
      let start = 0u;
      let end = inCommon;
      ${attend(shape, 0, queries)}
    }`;
  return {
    threads: THREADS,
    reads: {
      ...{ tokens: 'Token', paths: 'u32', table: 'vec4f', qkv: 'vec4f' },
      ...Object.fromEntries(gains.map((name) => [name, 'vec4f'])),
    },
    writes: { pool: 'vec4f', mixed: 'vec4f' },
    integers: [
      'rows',
      'firstToken',
      'heads',
      'kvHeads',
      'window',
      'turned',
      ...viewParameterNames('qkv', 'pool', 'mixed', ...gains),
    ],
    floats: ['scale', 'epsilon', 'gainOffset'],
    declarations: `${TOKEN_WGSL} ${WINDOW_WGSL}
      const UNSEEN = -1e30;
      var<workgroup> queries: array<vec4f, ${THREADS}>;
      var<workgroup> parts: array<f32, ${queries * LANES * PART_STRIDE}>;
      var<workgroup> shares: array<f32, ${queries * SOFTMAX}>;
      var<workgroup> weights: array<f32, ${queries * ROUND}>;
      var<workgroup> factors: array<f32, ${queries}>;`,
    body: `
      let kvHead = group % p.kvHeads;
      let firstRow = group / p.kvHeads * ${rows}u;
      let members = min(p.rows - firstRow, ${rows}u);
      let toValues = p.kvHeads * ${quads}u;
      ${rotate(shape)}

      let query = thread / ${SOFTMAX}u;
      let ownKeys = thread % ${SOFTMAX}u + vec4u(0u, 1u, 2u, 3u) * ${SOFTMAX}u;
      let partsAt = query * ${LANES * PART_STRIDE}u + ownKeys.x;
      let adder = thread / ${quads}u;
      var largest = UNSEEN;
      var mass = 0.0;
      ${lines(queries, (query) => `var sum${query} = vec4f();`)}
      var inCommon = 0u;
      ${rows > 1 ? together : ''}
      ${lines(rows, own)}
      if (query < ${queries}u) { shares[thread] = mass; }
      ${lines(queries, (query) => finish(shape, query))}`,
  };
});

/** The most rows that a workgroup has room for; 0 if not even one. */
function mostRows({ heads, kvHeads, headWidth }: Heads): number {
  const queries = Math.min(MOST_QUERIES, THREADS / (headWidth / 4));
  // A power of two, so that groups of rollouts tend to fill workgroups evenly.
  return headWidth % 8 ? 0 : ([MOST_ROWS, 2, 1].find((rows) => (rows * heads) / kvHeads <= queries) ?? 0);
}

export function decodesAtOnce(gpu: Gpu, shape: Heads & Pick<Rope, 'turnedWidth'>): boolean {
  return gpu.tuning === 'card' && mostRows(shape) > 0 && (shape.turnedWidth ?? 0) % 8 === 0;
}

function costOf({ placed, firstToken, ...job }: Decoding, together: number): Cost {
  const keys = keysSeen({ ...job, placed, firstToken });
  let spared = 0;
  for (let first = 0; first < job.rows; first += together) {
    const members = placed.slice(firstToken + first, firstToken + Math.min(first + together, job.rows));
    const followers = members.every(({ position }) => position < (job.window ?? NO_WINDOW)) ? members.slice(1) : [];
    if (followers.length > 0) spared += followers.length * Math.min(...followers.map(({ reach }) => reach));
  }
  const vectors = 2 * job.kvHeads * (keys - spared) + job.rows * (job.heads + 2 * job.kvHeads);
  return { flops: 4 * keys * job.heads * job.headWidth, loadedBytes: 4 * vectors * job.headWidth };
}

/** Only where `decodesAtOnce`, and where each row continues a different sequence. */
export function rotateAndAttend(gpu: Gpu, job: Decoding): void {
  const {
    rows,
    heads,
    kvHeads,
    headWidth,
    turnedWidth = headWidth,
    tokens,
    paths,
    table,
    qkv,
    pool,
    mixed,
    norms,
  } = job;
  const together = rows * kvHeads >= FEWEST_GROUPS * mostRows(job) ? mostRows(job) : 1;
  const { buffers, parameters } = bindViews(
    { qkv, pool, mixed, queryGain: norms?.queryGain, keyGain: norms?.keyGain },
    {
      ...attentionParameters(job),
      turned: turnedWidth / 8,
      epsilon: norms?.epsilon ?? 0,
      gainOffset: norms?.gainOffset ?? 0,
    },
  );
  gpu.dispatch(kernel({ quads: headWidth / 4, sharing: heads / kvHeads, rows: together, norms: !!norms }), {
    buffers: { ...buffers, tokens, paths, table },
    parameters,
    groups: Math.ceil(rows / together) * kvHeads,
    work: 30 * heads * headWidth * keysSeen(job),
    cost: (now) => costOf({ ...job, firstToken: now.firstToken }, together),
  });
}
