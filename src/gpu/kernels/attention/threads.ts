/**
 * Attention for software adapters, which pay most for loads and barriers. A thread works alone, with whole heads in its
 * registers: a row's query heads that share their keys or, for the pool's gradient, one key and its value.
 */
import { defineKernel, lines, type Kernel } from '../../kernel.ts';
import { rowOf } from '../../view.ts';
import { TOKEN_WGSL, WINDOW_WGSL } from '../placement.ts';
import { keysSeen, SIGNATURES, statisticsAt, type Attention, type Launch, type Variant } from './job.ts';

const THREADS = 16;
const MOST_SHARING = 4;

/** Defines `<name>0`, `<name>1`, ... */
function load(quads: number, name: string, buffer: string, row: string, head: string): string {
  return `let ${name}At = ${rowOf(buffer, row)} + (${head}) * ${quads}u;
    ${lines(quads, (i) => `let ${name}${i} = ${buffer}[${name}At + ${i}u];`)}`;
}

function dot(quads: number, a: string, b: string): string {
  return `dot(${Array.from({ length: quads }, (_, i) => `${a}${i} * ${b}${i}`).join(' + ')}, vec4f(1.0))`;
}

/** Defines `row` and `head`. Neighbouring threads have neighbouring rows, which share most keys. */
function locate(rows: string, heads: string): string {
  return `let item = group * ${THREADS}u + thread;
    if (item >= ${rows} * (${heads})) { return; }
    let row = item % ${rows};
    let head = item / ${rows};`;
}

function quadOf(quads: number, buffer: string, head: string, quad: number): string {
  return `${buffer}[${rowOf(buffer, 'row')} + (${head}) * ${quads}u + ${quad}u]`;
}

/** WGSL for one of a thread's query heads. `h` numbers it within the thread, and `head` within the model. */
type ForHead = (h: number, head: string) => string;

function overKeys(quads: number, sharing: number, start: ForHead, see: ForHead, end: ForHead): string {
  const eachHead = (code: ForHead): string => lines(sharing, (h) => code(h, `head * ${sharing}u + ${h}u`));
  return `${locate('p.rows', `p.heads / ${sharing}u`)}
    ${eachHead((h) => lines(quads, (i) => `var sum${h}_${i} = vec4f();`))}
    ${eachHead(start)}
    let token = tokens[p.firstToken + row];
    let kvHead = head * ${sharing}u / (p.heads / p.kvHeads);
    for (var position = firstSeen(token.position); position <= token.position; position++) {
      let slot = paths[token.path + position];
      ${load(quads, 'key', 'pool', 'slot', 'kvHead')}
      ${load(quads, 'value', 'pool', 'slot', 'p.kvHeads + kvHead')}
      ${eachHead(see)}
    }
    ${eachHead(end)}`;
}

const forwardKernel = defineKernel('attention', (quads: number, sharing: number) => {
  const start: ForHead = (h, head) => `${load(quads, `query${h}_`, 'queries', 'row', head)}
    var largest${h} = -1e30;
    var mass${h} = 0.0;`;
  const see: ForHead = (h) => `{
    let score = p.scale * ${dot(quads, `query${h}_`, 'key')};
    let ratio = exp(max(-abs(score - largest${h}), -100.0));
    let kept = select(1.0, ratio, score > largest${h});
    let weight = select(ratio, 1.0, score > largest${h});
    largest${h} = max(largest${h}, score);
    mass${h} = mass${h} * kept + weight;
    ${lines(quads, (i) => `sum${h}_${i} = sum${h}_${i} * kept + weight * value${i};`)}
  }`;
  const end: ForHead = (h, head) => `
    ${lines(quads, (i) => `${quadOf(quads, 'mixed', head, i)} = sum${h}_${i} * (1.0 / mass${h});`)}
    statistics[${statisticsAt('row', head)}] = largest${h} + log(mass${h});`;
  const body = overKeys(quads, sharing, start, see, end);
  return { ...SIGNATURES.forward, threads: THREADS, declarations: TOKEN_WGSL + WINDOW_WGSL, body };
});

const queryGradientKernel = defineKernel('attentionBackwardQueries', (quads: number, sharing: number) => {
  const start: ForHead = (h, head) => `
    ${load(quads, `query${h}_`, 'queries', 'row', head)}
    ${load(quads, `output${h}_`, 'mixed', 'row', head)}
    ${load(quads, `incoming${h}_`, 'mixedGradient', 'row', head)}
    let normaliser${h} = statistics[${statisticsAt('row', head)}];
    let along${h} = ${dot(quads, `output${h}_`, `incoming${h}_`)};
    statistics[${statisticsAt('row', head)} + 1u] = along${h};`;
  const see: ForHead = (h) => `{
    let weight = exp(p.scale * ${dot(quads, `query${h}_`, 'key')} - normaliser${h});
    let scoreGradient = p.scale * weight * (${dot(quads, `incoming${h}_`, 'value')} - along${h});
    ${lines(quads, (i) => `sum${h}_${i} += scoreGradient * key${i};`)}
  }`;
  const end: ForHead = (h, head) => lines(quads, (i) => `${quadOf(quads, 'queryGradient', head, i)} = sum${h}_${i};`);
  const body = overKeys(quads, sharing, start, see, end);
  return { ...SIGNATURES.queryGradient, threads: THREADS, declarations: TOKEN_WGSL + WINDOW_WGSL, body };
});

// Here `row` is a slot and `head` a KV head; `reader` counts query rows from the first of this batch.
const poolGradientKernel = defineKernel('attentionBackwardPool', (quads: number) => ({
  ...SIGNATURES.poolGradient,
  threads: THREADS,
  declarations: TOKEN_WGSL,
  body: `let slots = p.firstToken + p.rows;
    ${locate('slots', 'p.kvHeads')}
    ${load(quads, 'key', 'pool', 'row', 'head')}
    ${load(quads, 'value', 'pool', 'row', 'p.kvHeads + head')}
    let sharing = p.heads / p.kvHeads;
    let beyond = tokens[row].position + p.window;
    let first = max(row, p.firstToken) - p.firstToken;
    let end = select(tokens[row].reach - p.firstToken, p.rows, row < p.firstToken);
    ${lines(quads, (i) => `var keySum${i} = vec4f(); var valueSum${i} = vec4f();`)}
    for (var pair = first * sharing; pair < end * sharing; pair++) {
      let reader = pair / sharing;
      if (tokens[p.firstToken + reader].position >= beyond) { continue; }
      let queryHead = head * sharing + pair % sharing;
      ${load(quads, 'query', 'queries', 'reader', 'queryHead')}
      ${load(quads, 'incoming', 'mixedGradient', 'reader', 'queryHead')}
      let at = ${statisticsAt('reader', 'queryHead')};
      let weight = exp(p.scale * ${dot(quads, 'query', 'key')} - statistics[at]);
      let scoreGradient = p.scale * weight * (${dot(quads, 'incoming', 'value')} - statistics[at + 1u]);
      ${lines(quads, (i) => `keySum${i} += scoreGradient * query${i}; valueSum${i} += weight * incoming${i};`)}
    }
    ${lines(quads, (i) => `${quadOf(quads, 'poolGradient', 'head', i)} += keySum${i};`)}
    ${lines(quads, (i) => `${quadOf(quads, 'poolGradient', 'p.kvHeads + head', i)} += valueSum${i};`)}`,
}));

/** Each of `items` threads loads `held` vectors, and then two for each `sharing` pairs of a query and a key. */
function launch(
  kernel: Kernel,
  job: Attention,
  items: number,
  held: number,
  sharing: number,
  products: number,
): Launch {
  return {
    kernel,
    groups: Math.ceil(items / THREADS),
    cost(placement) {
      const pairs = job.heads * keysSeen(placement);
      const vectors = items * held + (2 * pairs) / sharing;
      return { flops: 2 * products * pairs * job.headWidth, loadedBytes: 4 * vectors * job.headWidth };
    },
  };
}

function overQueries(kernel: typeof forwardKernel, held: number, products: number): (job: Attention) => Launch {
  return (job) => {
    let sharing = MOST_SHARING;
    while ((job.heads / job.kvHeads) % sharing) sharing--;
    const items = (job.rows * job.heads) / sharing;
    return launch(kernel(job.headWidth / 4, sharing), job, items, held * sharing, sharing, products);
  };
}

export const IN_THREADS: Variant = {
  forward: overQueries(forwardKernel, 1, 2),
  queryGradient: overQueries(queryGradientKernel, 3, 3),
  poolGradient: (job) =>
    launch(poolGradientKernel(job.headWidth / 4), job, (job.firstToken + job.rows) * job.kvHeads, 2, 1, 4),
};
