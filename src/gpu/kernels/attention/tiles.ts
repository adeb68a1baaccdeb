/**
 * Attention for graphics cards, in the products of tile-products.ts. The queries of one KV head are numbered by row and then
 * by head, so a tile of them shares every key that it loads. A tile that holds rows of several runs takes each in turn.
 */
import { defineKernel, lines, type Cost } from '../../kernel.ts';
import { rowOf } from '../../view.ts';
import { NO_WINDOW, TOKEN_WGSL, WINDOW_WGSL, type Placement } from '../placement.ts';
import { SIGNATURES, statisticsAt, type Attention, type Launch, type Variant } from './job.ts';
import { BLOCK, dots, eachSum, mix, nth, OTHERS, overAcross, ownCount, THREADS } from './tile-products.ts';
import { TILE_PROLOGUE, tileDeclarations, tileFor, type Tile, type Vectors } from './tile-products.ts';

function declarations(tile: Tile): string {
  return `${TOKEN_WGSL} ${WINDOW_WGSL} ${tileDeclarations(tile)}
    const UNSEEN = -1e30;
    // WGSL may assume that nothing overflows, in what is not selected either.
    fn weightsOf(scores: vec4f, seen: vec4<bool>) -> vec4f {
      return select(vec4f(), exp(clamp(scores, vec4f(-100.0), vec4f(50.0))), seen);
    }`;
}

const PROLOGUE = `${TILE_PROLOGUE}
  let sharing = p.heads / p.kvHeads;
  let kvHead = group % p.kvHeads;`;

const headOf = (query: string): string => `kvHead * sharing + ${query} % sharing`;
const statisticsOf = (query: string): string => statisticsAt(`${query} / sharing`, headOf(query));

/** `<name><i>` are numbers of queries. */
function queriesIn({ quads }: Tile, buffer: string, name: string): Vectors {
  return [buffer, (i) => `${rowOf(buffer, `${name}${i} / sharing`)} + (${headOf(name + i)}) * ${quads}u`];
}

/** `<name><i>` are slots. */
function slotsIn({ quads }: Tile, buffer: string, name: string, half: 'keys' | 'values'): Vectors {
  return [buffer, (i) => `${rowOf(buffer, name + i)} + (${half === 'keys' ? '' : 'p.kvHeads + '}kvHead) * ${quads}u`];
}

function declareSums(tile: Tile, name: string): string {
  return eachSum(tile, name, (sum) => `var ${sum} = vec4f();`);
}

/** For the own vectors that are not past `end`. */
function storeSums(
  tile: Tile,
  name: string,
  [buffer, at]: Vectors,
  assign: (sum: string, i: number) => string,
): string {
  return eachSum(
    tile,
    name,
    (sum, i, quad) =>
      `if (first + ${nth(i)} < end && ${quad} < ${tile.quads}u) { ${buffer}[${at(i)} + ${quad}] ${assign(sum, i)}; }`,
  );
}

/** Defines `query<i>`, and the sums. Those past the last query repeat it. */
function ownQueries(tile: Tile): string {
  return `${PROLOGUE}
    let first = group / p.kvHeads * ${ownCount(tile)}u;
    let end = min(first + ${ownCount(tile)}u, p.rows * sharing);
    ${lines(tile.height, (i) => `let query${i} = min(first + ${nth(i)}, end - 1u);`)}
    ${declareSums(tile, 'sum')}`;
}

/** Runs `body` on each block of keys, with their `slot<i>` and with `seen<i>`. */
function overKeys(tile: Tile, body: string): string {
  const sees = (i: number): string =>
    `let own${i} = tokens[p.firstToken + query${i} / sharing];
    let sees${i} = select(0u, own${i}.position + 1u, query${i} / sharing >= row && query${i} / sharing < next);`;
  return `
    var row = first / sharing;
    while (row * sharing < end) {
      let path = tokens[p.firstToken + row].path;
      var next = row + 1u;
      while (next * sharing < end && tokens[p.firstToken + next].path == path) { next++; }
      let last = tokens[p.firstToken + next - 1u].position;
      ${lines(tile.height, sees)}
      for (var block = firstSeen(tokens[p.firstToken + row].position); block <= last; block += ${BLOCK}u) {
        ${lines(2, (i) => `let slot${i} = paths[path + min(block + ${nth(i)}, last)];`)}
        ${lines(tile.height, (i) => `let seen${i} = (block + ${OTHERS} < vec4u(sees${i})) & (block + ${OTHERS} + p.window >= vec4u(sees${i}));`)}
        ${body}
      }
      row = next;
    }`;
}

const forwardKernel = defineKernel('attention.tiles', (tile: Tile) => {
  const each = (code: (i: number) => string): string => lines(tile.height, code);
  const softmax = (i: number): string => `
    let kept${i} = exp(max(largest${i} - peak${i}, -100.0));
    largest${i} = peak${i};
    let weight${i} = weightsOf(score${i} - peak${i}, seen${i});
    mass${i} = mass${i} * kept${i} + dot(weight${i}, vec4f(1.0));`;
  const block = `
    ${dots(tile, 'score', queriesIn(tile, 'queries', 'query'), slotsIn(tile, 'pool', 'slot', 'keys'))}
    ${each((i) => `score${i} = select(vec4f(UNSEEN), p.scale * score${i}, seen${i});`)}
    ${overAcross(tile, 'peak', 'max', (i) => `max(largest${i}, max(max(score${i}.x, score${i}.y), max(score${i}.z, score${i}.w)))`)}
    ${each(softmax)}
    ${eachSum(tile, 'sum', (sum, i) => `${sum} *= kept${i};`)}
    ${mix(tile, 'sum', 'weight', slotsIn(tile, 'pool', 'slot', 'values'))}`;
  return {
    ...SIGNATURES.forward,
    threads: THREADS,
    declarations: declarations(tile),
    body: `${ownQueries(tile)}
      ${each((i) => `var largest${i} = UNSEEN; var mass${i} = 0.0;`)}
      ${overKeys(tile, block)}
      ${overAcross(tile, 'total', 'sum', (i) => `mass${i}`)}
      ${storeSums(tile, 'sum', queriesIn(tile, 'mixed', 'query'), (sum, i) => `= ${sum} / total${i}`)}
      ${each((i) => `if (across == 0u && first + ${nth(i)} < end) { statistics[${statisticsOf(`query${i}`)}] = largest${i} + log(total${i}); }`)}`,
  };
});

const queryGradientKernel = defineKernel('attentionBackwardQueries.tiles', (tile: Tile) => {
  const each = (code: (i: number) => string): string => lines(tile.height, code);
  const [own, output, incoming] = ['queries', 'mixed', 'mixedGradient'].map((name) => queriesIn(tile, name, 'query'));
  const keys = slotsIn(tile, 'pool', 'slot', 'keys');
  const block = `
    ${dots(tile, 'score', own, keys)}
    ${dots(tile, 'gradient', incoming, slotsIn(tile, 'pool', 'slot', 'values'))}
    ${each((i) => `gradient${i} = p.scale * weightsOf(p.scale * score${i} - normaliser${i}, seen${i}) * (gradient${i} - along${i});`)}
    ${mix(tile, 'sum', 'gradient', keys)}`;
  return {
    ...SIGNATURES.queryGradient,
    threads: THREADS,
    declarations: declarations(tile),
    body: `${ownQueries(tile)}
      ${each((i) => `let normaliser${i} = statistics[${statisticsOf(`query${i}`)}]; var part${i} = 0.0;`)}
      for (var quad = across; quad < ${tile.quads}u; quad += 8u) {
        ${each((i) => `part${i} += dot(mixed[${output[1](i)} + quad], mixedGradient[${incoming[1](i)} + quad]);`)}
      }
      ${overAcross(tile, 'along', 'sum', (i) => `part${i}`)}
      ${each((i) => `if (across == 0u && first + ${nth(i)} < end) { statistics[${statisticsOf(`query${i}`)} + 1u] = along${i}; }`)}
      ${overKeys(tile, block)}
      ${storeSums(tile, 'sum', queriesIn(tile, 'queryGradient', 'query'), (sum) => `= ${sum}`)}`,
  };
});

// A workgroup owns consecutive slots, and the queries that see any of them are the others.
const poolGradientKernel = defineKernel('attentionBackwardPool.tiles', (tile: Tile) => {
  const each = (code: (i: number) => string): string => lines(tile.height, code);
  const [queries, incoming] = ['queries', 'mixedGradient'].map((name) => queriesIn(tile, name, 'query'));
  const statistic = (k: number): string => `vec4f(${[0, 1, 2, 3].map((j) => `known[others[${j}]][${k}]`).join(', ')})`;
  const weigh = (i: number): string => `{
    let seen = (readers >= vec4u(slot${i})) & (readers < vec4u(reachOf(slot${i})))
      & (vec4u(${statistic(2)}) < vec4u(tokens[slot${i}].position + p.window));
    weight${i} = weightsOf(p.scale * weight${i} - ${statistic(0)}, seen);
    gradient${i} = p.scale * weight${i} * (gradient${i} - ${statistic(1)});
  }`;
  return {
    ...SIGNATURES.poolGradient,
    threads: THREADS,
    declarations: `${declarations(tile)}
      var<workgroup> known: array<vec3f, ${BLOCK}>;
      fn reachOf(slot: u32) -> u32 { return select(tokens[slot].reach, p.firstToken + p.rows, slot < p.firstToken); }`,
    body: `${PROLOGUE}
      let first = group / p.kvHeads * ${ownCount(tile)}u;
      let end = min(first + ${ownCount(tile)}u, p.firstToken + p.rows);
      ${each((i) => `let slot${i} = min(first + ${nth(i)}, end - 1u);`)}
      ${declareSums(tile, 'keySum')}
      ${declareSums(tile, 'valueSum')}
      var reach = 0u;
      for (var slot = first; slot < end; slot++) { reach = max(reach, reachOf(slot)); }
      let last = (reach - p.firstToken) * sharing - 1u;
      let others = ${OTHERS};
      for (var block = (max(first, p.firstToken) - p.firstToken) * sharing; block <= last; block += ${BLOCK}u) {
        ${lines(2, (i) => `let query${i} = min(block + ${nth(i)}, last);`)}
        if (thread < ${BLOCK}u) {
          let query = min(block + thread, last);
          let at = ${statisticsOf('query')};
          known[thread] = vec3f(statistics[at], statistics[at + 1u], f32(tokens[p.firstToken + query / sharing].position));
        }
        ${dots(tile, 'weight', slotsIn(tile, 'pool', 'slot', 'keys'), queries)}
        ${dots(tile, 'gradient', slotsIn(tile, 'pool', 'slot', 'values'), incoming)}
        let readers = p.firstToken + (block + others) / sharing;
        ${each(weigh)}
        ${mix(tile, 'valueSum', 'weight', incoming)}
        ${mix(tile, 'keySum', 'gradient', queries)}
      }
      ${storeSums(tile, 'keySum', slotsIn(tile, 'poolGradient', 'slot', 'keys'), (sum) => `+= ${sum}`)}
      ${storeSums(tile, 'valueSum', slotsIn(tile, 'poolGradient', 'slot', 'values'), (sum) => `+= ${sum}`)}`,
  };
});

/** The blocks that `overKeys` takes, over all the tiles of one KV head. */
function keyBlocks({ placed, firstToken, rows, window = NO_WINDOW }: Placement, own: number, sharing: number): number {
  let blocks = 0;
  for (let first = 0; first < rows * sharing; first += own) {
    const end = firstToken + Math.min(Math.ceil((first + own) / sharing), rows);
    for (let start = firstToken + Math.floor(first / sharing), token = start; token < end; token++) {
      const { path, position } = placed[token];
      if (token + 1 < end && placed[token + 1].path === path) continue;
      blocks += Math.ceil((position + 1 - Math.max(0, placed[start].position + 1 - window)) / BLOCK);
      start = token + 1;
    }
  }
  return blocks;
}

/** The same for the pool's gradient. */
function queryBlocks({ placed, firstToken, rows }: Placement, own: number, sharing: number): number {
  let blocks = 0;
  for (let first = 0; first < firstToken + rows; first += own) {
    const slots = placed.slice(first, Math.min(first + own, firstToken + rows));
    const reach = first < firstToken ? firstToken + rows : Math.max(...slots.map((token) => token.reach));
    blocks += Math.ceil(((reach - Math.max(first, firstToken)) * sharing) / BLOCK);
  }
  return blocks;
}

/** `products` are those of a block: its `dots` and its `mix`es. `once` is the own vectors' further loads. */
function launcher(
  kernel: typeof forwardKernel,
  owned: (job: Attention) => number,
  blocksOf: typeof keyBlocks,
  { dots: dotCount, mixes, once = 0 }: { dots: number; mixes: number; once?: number },
): (job: Attention) => Launch {
  return (job) => {
    const { heads, kvHeads, headWidth } = job;
    const tile = tileFor(headWidth, mixes);
    const own = ownCount(tile);
    const groups = Math.ceil(owned(job) / own) * kvHeads;
    const cost = (placement: Placement): Cost => {
      const blocks = kvHeads * blocksOf(placement, own, heads / kvHeads);
      const vectors = groups * own * once + blocks * (dotCount * (own + BLOCK) + mixes * BLOCK);
      return { flops: 2 * (dotCount + mixes) * blocks * own * BLOCK * headWidth, loadedBytes: 4 * vectors * headWidth };
    };
    return { kernel: kernel(tile), groups, cost };
  };
}

const queryCount = ({ rows, heads, kvHeads }: Attention): number => (rows * heads) / kvHeads;

export const IN_TILES: Variant = {
  forward: launcher(forwardKernel, queryCount, keyBlocks, { dots: 1, mixes: 1 }),
  queryGradient: launcher(queryGradientKernel, queryCount, keyBlocks, { dots: 2, mixes: 1, once: 2 }),
  poolGradient: launcher(poolGradientKernel, (job) => job.firstToken + job.rows, queryBlocks, { dots: 2, mixes: 2 }),
};
