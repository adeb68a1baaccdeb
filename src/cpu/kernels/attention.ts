/**
 * Grouped-query attention over paths of slots, with no score matrix. gpu/kernels/attention.ts has the shapes.
 *
 * An item has eight *lanes*: queries of one KV head or, for the pool's gradient, keys. Their vectors are packed once into
 * panels [headWidth, 8]. What they attend to then streams past in *batches*, read where it lies and once for all eight, so
 * that every product is the tile of tile.ts and a softmax needs no sum across a register.
 */
import { Matrix, Values } from './buffers';
import { Records, Token } from './placement';
import { addTo, all, dot, exp, multiplyAdd, QUAD } from './quads';
import { scratch } from './threads';
import { addProducts, Listed, PANEL_ROW, storeDots, TILE_BYTES } from './tile';

const LANES = 8;
const BATCH = 32;
const UNSEEN: f32 = -1e30;

// A thread's scratch is a row of areas, each with room for a panel of the widest head.
const WIDEST_HEAD: usize = 1024;

const enum Area {
  // Panels [headWidth, 8]: the lanes' own vectors, and their sums.
  Vectors,
  Gradients,
  Sums,
  OtherSums,
  // [BATCH]: the addresses of two vectors of each member of the batch, and for the pool's gradient its statistics.
  List,
  OtherList,
  Normalisers,
  Alongs,
  // [BATCH, 8]
  Seen,
  Weights,
  ScoreGradients,
  // [8]
  Largest,
  Mass,
  Paths,
  Ends,
  Taken,
  Limits,
}

function area(which: Area): usize {
  return scratch + <usize>which * (WIDEST_HEAD * PANEL_ROW + 5 * 64);
}

function valuesIn<Value>(which: Area): Values<Value> {
  return changetype<Values<Value>>(area(which));
}

function putLane(panel: Area, lane: i32, vector: usize, width: i32): void {
  const values = valuesIn<f32>(panel);
  for (let i = 0; i < width; i++) values.set(i * LANES + lane, load<f32>(vector + 4 * i));
}

function laneQuad(panel: Area, lane: i32, quad: i32): v128 {
  const at = area(panel) + <usize>quad * TILE_BYTES + 4 * lane;
  return f32x4(load<f32>(at), load<f32>(at, 32), load<f32>(at, 64), load<f32>(at, 96));
}

/** products [count, 8] = each listed vector's dot products with the lanes' */
function dotAll(products: Area, list: Area, count: i32, panel: Area, width: i32): void {
  const addresses = valuesIn<usize>(list);
  for (let i = count; i % 4 > 0; i++) addresses.set(i, addresses.get(0));
  for (let i = 0; i < count; i += 4) storeDots(area(products) + i * PANEL_ROW, addresses.at(i), area(panel), width);
}

/** sums [width, 8] += the listed vectors, by weights [count, 8] */
function mixAll(sums: Area, list: Area, count: i32, weights: Area, width: i32): void {
  for (let i = 0; i < width; i += 4)
    addProducts<Listed>(area(sums) + i * PANEL_ROW, area(list), 4 * i, area(weights), count);
}

/** Turns a quad of dot products into weights, and a quad of the weights' gradients into the products' gradients. */
function throughSoftmax(offset: usize, scale: f32, normalisers: v128, alongs: v128): void {
  const score = f32x4.sub(f32x4.mul(v128.load(area(Area.Weights) + offset), all(scale)), normalisers);
  const weight = exp(v128.bitselect(score, all(UNSEEN), v128.load(area(Area.Seen) + offset)));
  const beyond = f32x4.sub(v128.load(area(Area.ScoreGradients) + offset), alongs);
  v128.store(area(Area.Weights) + offset, weight);
  v128.store(area(Area.ScoreGradients) + offset, f32x4.mul(f32x4.mul(weight, all(scale)), beyond));
}

@unmanaged
class Shape {
  rows: i32;
  firstToken: i32;
  heads: i32;
  kvHeads: i32;
  headWidth: i32;
  window: i32;
  scale: f32;
  tokens: Records<Token>;
  paths: Values<i32>;
  queries: Matrix;
  pool: Matrix;
  mixed: Matrix;
  statistics: Matrix;

  /** The queries of one KV head are numbered by row, and then by head. */
  sharing(): i32 {
    return this.heads / this.kvHeads;
  }

  queryBlocks(): i32 {
    return (this.rows * this.sharing() + LANES - 1) / LANES;
  }

  headOf(matrix: Matrix, kvHead: i32, query: i32): usize {
    const sharing = this.sharing();
    return matrix.at(query / sharing, ((kvHead * sharing + (query % sharing)) * this.headWidth) >> 2);
  }

  /** The query's log-normaliser, and after it the dot product of its output with that output's gradient. */
  statisticsOf(kvHead: i32, query: i32): Values<f32> {
    const sharing = this.sharing();
    return changetype<Values<f32>>(
      this.statistics.floats(query / sharing).at(2 * (kvHead * sharing + (query % sharing))),
    );
  }

  /** A head of the pool is a key, or from `kvHeads` on a value. */
  slotOf(pool: Matrix, slot: i32, head: i32): usize {
    return pool.at(slot, (head * this.headWidth) >> 2);
  }

  clear(panel: Area): void {
    memory.fill(area(panel), 0, this.headWidth * PANEL_ROW);
  }

  /** How many of two paths' first `most` slots are the same. Once they part, they never meet again. */
  inCommon(path: i32, other: i32, most: i32): i32 {
    let low = path === other ? most : 0;
    for (let high = most; low < high;) {
      const middle = (low + high) >> 1;
      if (this.paths.get(path + middle) === this.paths.get(other + middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Has `take` hear of every slot that one of the lanes sees, in batches of keys and values. */
  walk<Taker extends Attention>(kvHead: i32, firstQuery: i32, lanes: i32): void {
    // For each lane: its path, how many positions it sees, and how many of those have been taken.
    const paths = valuesIn<i32>(Area.Paths);
    const ends = valuesIn<i32>(Area.Ends);
    const taken = valuesIn<i32>(Area.Taken);
    const limits = valuesIn<i32>(Area.Limits);
    let earliest = i32.MAX_VALUE;
    for (let lane = 0; lane < LANES; lane++) {
      const token = this.tokens.get(this.firstToken + (firstQuery + min(lane, lanes - 1)) / this.sharing());
      paths.set(lane, token.path);
      ends.set(lane, lane < lanes ? token.position + 1 : 0);
      taken.set(lane, 0);
      earliest = min(earliest, token.position + 1 - this.window);
    }

    const toValue = <usize>(this.kvHeads * this.headWidth * 4);
    let count = 0;
    // The last of a run sees all that the others do, so it leads them.
    for (let leader = lanes - 1; leader >= 0; leader--) {
      const path = paths.get(leader);
      const start = taken.get(leader);
      const end = ends.get(leader);
      if (start === end) continue;
      for (let lane = 0; lane < LANES; lane++) {
        limits.set(lane, lane > leader ? 0 : this.inCommon(path, paths.get(lane), min(end, ends.get(lane))));
        taken.set(lane, max(taken.get(lane), limits.get(lane)));
      }
      for (let position = max(start, earliest); position < end; position++) {
        const key = this.slotOf(this.pool, this.paths.get(path + position), kvHead);
        const seen = area(Area.Seen) + count * PANEL_ROW;
        valuesIn<usize>(Area.List).set(count, key);
        valuesIn<usize>(Area.OtherList).set(count, key + toValue);
        for (let lane = 0; lane < LANES; lane += 4) {
          const isOnPath = i32x4.lt_s(i32x4.splat(position), v128.load(limits.at(lane)));
          v128.store(
            seen + 4 * lane,
            v128.and(isOnPath, i32x4.ge_s(i32x4.splat(position + this.window), v128.load(ends.at(lane)))),
          );
        }
        if (++count < BATCH) continue;
        changetype<Taker>(this).take(count);
        count = 0;
      }
    }
    if (count > 0) changetype<Taker>(this).take(count);
  }
}

/** An online softmax: the sums so far are scaled down whenever a batch has a larger score. */
@unmanaged
export class Attention extends Shape {
  count(): i32 {
    return this.kvHeads * this.queryBlocks();
  }

  run(item: i32): void {
    const kvHead = item / this.queryBlocks();
    const first = (item % this.queryBlocks()) * LANES;
    const lanes = min(LANES, this.rows * this.sharing() - first);
    const largest = valuesIn<f32>(Area.Largest);
    const mass = valuesIn<f32>(Area.Mass);
    this.clear(Area.Sums);
    for (let lane = 0; lane < LANES; lane++) {
      putLane(Area.Vectors, lane, this.headOf(this.queries, kvHead, first + min(lane, lanes - 1)), this.headWidth);
      largest.set(lane, UNSEEN);
      mass.set(lane, 0);
    }
    this.walk<Attention>(kvHead, first, lanes);
    for (let lane = 0; lane < lanes; lane++) {
      const output = this.headOf(this.mixed, kvHead, first + lane);
      for (let quad = 0; quad < this.headWidth >> 2; quad++)
        v128.store(output + quad * QUAD, f32x4.div(laneQuad(Area.Sums, lane, quad), all(mass.get(lane))));
      this.statisticsOf(kvHead, first + lane).set(0, largest.get(lane) + Mathf.log(mass.get(lane)));
    }
  }

  take(count: i32): void {
    dotAll(Area.Weights, Area.List, count, Area.Vectors, this.headWidth);
    const weights = area(Area.Weights);
    const seen = area(Area.Seen);
    const sums = area(Area.Sums);
    const end = <usize>count * PANEL_ROW;
    const scale = all(this.scale);
    for (let half: usize = 0; half < PANEL_ROW; half += QUAD) {
      const before = v128.load(area(Area.Largest) + half);
      let largest = before;
      for (let at = half; at < end; at += PANEL_ROW) {
        // Below where `largest` starts, so that a lane which has seen nothing yet gets no weight either.
        const score = v128.bitselect(f32x4.mul(v128.load(weights + at), scale), all(2 * UNSEEN), v128.load(seen + at));
        v128.store(weights + at, score);
        largest = f32x4.pmax(largest, score);
      }
      const kept = exp(f32x4.sub(before, largest));
      let mass = all(0);
      for (let at = half; at < end; at += PANEL_ROW) {
        const weight = exp(f32x4.sub(v128.load(weights + at), largest));
        v128.store(weights + at, weight);
        mass = f32x4.add(mass, weight);
      }
      v128.store(area(Area.Largest) + half, largest);
      v128.store(area(Area.Mass) + half, multiplyAdd(v128.load(area(Area.Mass) + half), kept, mass));
      for (let at = sums + half, last = sums + this.headWidth * PANEL_ROW; at < last; at += PANEL_ROW)
        v128.store(at, f32x4.mul(v128.load(at), kept));
    }
    mixAll(Area.Sums, Area.OtherList, count, Area.Weights, this.headWidth);
  }
}

/** Recomputes the weights from the log-normalisers. */
@unmanaged
export class AttentionBackwardQueries extends Shape {
  mixedGradient: Matrix;
  queryGradient: Matrix;

  count(): i32 {
    return this.kvHeads * this.queryBlocks();
  }

  run(item: i32): void {
    const kvHead = item / this.queryBlocks();
    const first = (item % this.queryBlocks()) * LANES;
    const lanes = min(LANES, this.rows * this.sharing() - first);
    this.clear(Area.Sums);
    for (let lane = 0; lane < LANES; lane++) {
      const query = first + min(lane, lanes - 1);
      const incoming = this.headOf(this.mixedGradient, kvHead, query);
      const statistics = this.statisticsOf(kvHead, query);
      statistics.set(1, dot(this.headOf(this.mixed, kvHead, query), incoming, this.headWidth >> 2));
      putLane(Area.Vectors, lane, this.headOf(this.queries, kvHead, query), this.headWidth);
      putLane(Area.Gradients, lane, incoming, this.headWidth);
      valuesIn<f32>(Area.Normalisers).set(lane, statistics.get(0));
      valuesIn<f32>(Area.Alongs).set(lane, statistics.get(1));
    }
    this.walk<AttentionBackwardQueries>(kvHead, first, lanes);
    for (let lane = 0; lane < lanes; lane++) {
      const output = this.headOf(this.queryGradient, kvHead, first + lane);
      for (let quad = 0; quad < this.headWidth >> 2; quad++)
        v128.store(output + quad * QUAD, laneQuad(Area.Sums, lane, quad));
    }
  }

  take(count: i32): void {
    dotAll(Area.Weights, Area.List, count, Area.Vectors, this.headWidth);
    dotAll(Area.ScoreGradients, Area.OtherList, count, Area.Gradients, this.headWidth);
    for (let at: usize = 0; at < <usize>count * PANEL_ROW; at += QUAD) {
      const half = at % PANEL_ROW;
      throughSoftmax(at, this.scale, v128.load(area(Area.Normalisers) + half), v128.load(area(Area.Alongs) + half));
    }
    mixAll(Area.Sums, Area.List, count, Area.ScoreGradients, this.headWidth);
  }
}

/** The lanes are eight slots, and the queries that see them stream past. Token i has slot i. */
@unmanaged
export class AttentionBackwardPool extends Shape {
  mixedGradient: Matrix;
  poolGradient: Matrix;

  count(): i32 {
    return this.kvHeads * ((this.firstToken + this.rows + LANES - 1) / LANES);
  }

  run(item: i32): void {
    // A prompt's slots have the most readers. Neighbouring items take different heads, so that tasks share them out.
    const kvHead = item % this.kvHeads;
    const first = (item / this.kvHeads) * LANES;
    const slots = this.firstToken + this.rows;
    const lanes = min(LANES, slots - first);
    const ends = valuesIn<i32>(Area.Ends);
    const limits = valuesIn<i32>(Area.Limits);
    let end = 0;
    this.clear(Area.Sums);
    this.clear(Area.OtherSums);
    for (let lane = 0; lane < LANES; lane++) {
      const slot = first + min(lane, lanes - 1);
      putLane(Area.Vectors, lane, this.slotOf(this.pool, slot, kvHead), this.headWidth);
      putLane(Area.Gradients, lane, this.slotOf(this.pool, slot, this.kvHeads + kvHead), this.headWidth);
      ends.set(lane, lane >= lanes ? 0 : slot < this.firstToken ? slots : this.tokens.get(slot).reach);
      limits.set(lane, this.tokens.get(slot).position + this.window);
      end = max(end, ends.get(lane));
    }

    const sharing = this.sharing();
    let count = 0;
    for (let reader = max(first, this.firstToken); reader < end; reader++) {
      const token = i32x4.splat(reader);
      const after = i32x4.splat(reader - first);
      let low = v128.and(i32x4.ge_s(after, i32x4(0, 1, 2, 3)), i32x4.lt_s(token, v128.load(ends.at(0))));
      let high = v128.and(i32x4.ge_s(after, i32x4(4, 5, 6, 7)), i32x4.lt_s(token, v128.load(ends.at(4))));
      const position = i32x4.splat(this.tokens.get(reader).position);
      low = v128.and(low, i32x4.lt_s(position, v128.load(limits.at(0))));
      high = v128.and(high, i32x4.lt_s(position, v128.load(limits.at(4))));
      if (!v128.any_true(v128.or(low, high))) continue;
      const row = reader - this.firstToken;
      for (let head = kvHead * sharing; head < (kvHead + 1) * sharing; head++) {
        valuesIn<usize>(Area.List).set(count, this.slotOf(this.queries, row, head));
        valuesIn<usize>(Area.OtherList).set(count, this.slotOf(this.mixedGradient, row, head));
        valuesIn<f32>(Area.Normalisers).set(count, this.statistics.floats(row).get(2 * head));
        valuesIn<f32>(Area.Alongs).set(count, this.statistics.floats(row).get(2 * head + 1));
        v128.store(area(Area.Seen) + count * PANEL_ROW, low);
        v128.store(area(Area.Seen) + count * PANEL_ROW, high, 16);
        if (++count < BATCH) continue;
        this.take(count);
        count = 0;
      }
    }
    if (count > 0) this.take(count);

    for (let lane = 0; lane < lanes; lane++) {
      const key = this.slotOf(this.poolGradient, first + lane, kvHead);
      const value = this.slotOf(this.poolGradient, first + lane, this.kvHeads + kvHead);
      for (let quad = 0; quad < this.headWidth >> 2; quad++) {
        addTo(key + quad * QUAD, laneQuad(Area.Sums, lane, quad));
        addTo(value + quad * QUAD, laneQuad(Area.OtherSums, lane, quad));
      }
    }
  }

  take(count: i32): void {
    dotAll(Area.Weights, Area.List, count, Area.Vectors, this.headWidth);
    dotAll(Area.ScoreGradients, Area.OtherList, count, Area.Gradients, this.headWidth);
    for (let at: usize = 0; at < <usize>count * PANEL_ROW; at += QUAD) {
      const member = (at / PANEL_ROW) * 4;
      const normalisers = v128.load32_splat(area(Area.Normalisers) + member);
      throughSoftmax(at, this.scale, normalisers, v128.load32_splat(area(Area.Alongs) + member));
    }
    mixAll(Area.Sums, Area.List, count, Area.ScoreGradients, this.headWidth);
    mixAll(Area.OtherSums, Area.OtherList, count, Area.Weights, this.headWidth);
  }
}
