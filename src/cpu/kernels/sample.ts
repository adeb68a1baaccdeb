/**
 * Draws one token from each row of logits, in transformers' order: repetition penalty, temperature, top-k, top-p, min-p.
 * The draw is the largest score after Gumbel noise. The noise is the shader's, so both devices draw the same tokens, up to
 * rounding. Nothing is sorted: a cut-off is found a byte at a time.
 */
import { Matrix, Values } from './buffers';
import { BARRED, Distribution, idsOf, lanesIn } from './distribution';
import { Records, Token } from './placement';
import { all, exp, greatest, log, multiplyAdd } from './quads';
import { scratch } from './threads';

/** Maps floats to unsigned integers of the same order. */
function ranksOf(scores: v128): v128 {
  return v128.xor(scores, v128.or(i32x4.shr_s(scores, 31), i32x4.splat(0x80000000)));
}

function scramble(value: v128): v128 {
  let x = i32x4.mul(v128.xor(value, i32x4.shr_u(value, 16)), i32x4.splat(0x7feb352d));
  x = i32x4.mul(v128.xor(x, i32x4.shr_u(x, 15)), i32x4.splat(0x846ca68b));
  return v128.xor(x, i32x4.shr_u(x, 16));
}

/** The winners are those with the smallest u, where 1 - u is mostly rounding; a series takes over there. */
function gumbel(bits: v128): v128 {
  const u = f32x4.pmin(
    f32x4.mul(f32x4.add(f32x4.convert_i32x4_u(bits), all(0.5)), all(1.0 / 4294967296.0)),
    all(0.9999999),
  );
  const series = f32x4.mul(u, multiplyAdd(u, multiplyAdd(u, all(1.0 / 3), all(0.5)), all(1)));
  return f32x4.neg(log(v128.bitselect(series, f32x4.neg(log(f32x4.sub(all(1), u))), f32x4.lt(u, all(0.02)))));
}

/** More than `gumbel`, which is below -ln u, and found from u's exponent alone. */
function mostNoise(bits: v128): v128 {
  const exponent = i32x4.shr_u(f32x4.convert_i32x4_s(i32x4.shr_u(bits, 8)), 23);
  return f32x4.mul(f32x4.convert_i32x4_s(i32x4.sub(i32x4.splat(127 + 24), exponent)), all(0.7));
}

@unmanaged
class Draw {
  id: i32;
  logprob: f32;
  entropy: f32;
}

@unmanaged
export class Sample {
  rows: i32;
  vocabSize: i32;
  words: i32;
  firstRow: i32;
  firstToken: i32;
  firstId: i32;
  masked: i32;
  topK: i32;
  temperature: f32;
  noise: f32;
  topP: f32;
  minP: f32;
  penalty: f32;
  logits: Matrix;
  masks: Values<u32>;
  seen: Values<u32>;
  keys: Values<u32>;
  tokens: Records<Token>;
  draws: Records<Draw>;
  ids: Values<i32>;

  count(): i32 {
    return this.rows;
  }

  run(item: i32): void {
    const firstWord = (this.firstRow + item) * this.words;
    const seen = this.seen.at(firstWord);
    const mask = this.masked ? this.masks.at(firstWord) : 0;
    const row = Distribution.of(this.logits.at(item), mask, this.vocabSize, this.temperature);
    const least = i32x4.splat(this.leastRank(row, seen));
    const position = i32x4.splat(this.tokens.get(this.firstToken + item).position + 1);
    const key = scramble(i32x4.add(i32x4.splat(this.keys.get(this.firstRow + item)), scramble(position)));

    let best = all(BARRED);
    let bestIds = i32x4.splat(0);
    for (let quad = 0; quad < row.quads; quad++) {
      const scores = this.scoresOf(row, seen, quad);
      const bits = scramble(v128.xor(key, scramble(idsOf(quad))));
      const mayWin = v128.and(f32x4.gt(f32x4.add(scores, mostNoise(bits)), best), i32x4.ge_u(ranksOf(scores), least));
      if (!v128.any_true(mayWin)) continue;
      const noisy = multiplyAdd(all(this.noise), gumbel(bits), scores);
      const isBetter = v128.and(f32x4.gt(noisy, best), mayWin);
      best = v128.bitselect(noisy, best, isBetter);
      bestIds = v128.bitselect(idsOf(quad), bestIds, isBetter);
    }
    // Of equal scores, the lowest id wins.
    const winners = v128.bitselect(
      f32x4.neg(f32x4.convert_i32x4_s(bestIds)),
      all(BARRED),
      f32x4.eq(best, all(greatest(best))),
    );
    const id = min(<i32>-greatest(winners), this.vocabSize - 1);

    const draw = this.draws.get(this.firstToken + item);
    draw.id = id;
    draw.logprob = row.logprobOf(id);
    draw.entropy = row.entropy;
    this.ids.set(this.firstId + item, id);
    this.seen.set(firstWord + (id >> 5), this.seen.get(firstWord + (id >> 5)) | (1 << (id & 31)));
  }

  @inline
  private scoresOf(row: Distribution, seen: usize, quad: i32): v128 {
    const scores = row.scaled(quad);
    if (this.penalty === 1) return scores;
    const penalty = all(this.penalty);
    const penalised = v128.bitselect(f32x4.mul(scores, penalty), f32x4.div(scores, penalty), f32x4.lt(scores, all(0)));
    return v128.bitselect(penalised, scores, v128.and(lanesIn(seen, quad), f32x4.gt(scores, all(BARRED))));
  }

  /** The lowest rank that every cut-off keeps. */
  private leastRank(row: Distribution, seen: usize): u32 {
    let least: u32 = this.topK > 0 ? this.cutOff(row, seen, NaN, this.topK) : 0;
    if (this.topP === 1 && this.minP === 0) return least;
    let peaks = all(BARRED);
    for (let quad = 0; quad < row.quads; quad++) peaks = f32x4.pmax(peaks, this.scoresOf(row, seen, quad));
    const largest = greatest(peaks);
    if (this.topP < 1) {
      let masses = f64x2.splat(0);
      for (let quad = 0; quad < row.quads; quad++) {
        const scores = this.scoresOf(row, seen, quad);
        const kept = v128.and(exp(f32x4.sub(scores, all(largest))), i32x4.ge_u(ranksOf(scores), i32x4.splat(least)));
        const pairs = f32x4.add(kept, v128.shuffle<f32>(kept, kept, 2, 3, 0, 1));
        masses = f64x2.add(masses, f64x2.promote_low_f32x4(pairs));
      }
      const mass = f64x2.extract_lane(masses, 0) + f64x2.extract_lane(masses, 1);
      least = max(least, this.cutOff(row, seen, largest, max(this.topP * mass, 1e-30)));
    }
    if (this.minP > 0) least = max<u32>(least, i32x4.extract_lane(ranksOf(all(largest + Mathf.log(this.minP))), 0));
    return least;
  }

  /** The highest rank that leaves `wanted` at or above it: a mass, relative to `largest`, or with NaN for that a count. */
  private cutOff(row: Distribution, seen: usize, largest: f32, wanted: f64): u32 {
    const ranks = changetype<Values<u32>>(scratch + 0x100);
    const weights = changetype<Values<f32>>(scratch + 0x110);
    const bins = changetype<Values<f64>>(scratch + 0x120);
    let rank: u32 = 0;
    for (let shift: u32 = 24, known: u32 = 0; known !== u32.MAX_VALUE; known |= 0xff << shift, shift -= 8) {
      memory.fill(bins.at(0), 0, 256 * sizeof<f64>());
      for (let quad = 0; quad < row.quads; quad++) {
        const scores = this.scoresOf(row, seen, quad);
        const isAmong = i32x4.eq(v128.and(ranksOf(scores), i32x4.splat(known)), i32x4.splat(rank));
        if (!v128.any_true(isAmong)) continue;
        v128.store(ranks.at(0), ranksOf(scores));
        v128.store(weights.at(0), v128.and(isNaN(largest) ? all(1) : exp(f32x4.sub(scores, all(largest))), isAmong));
        for (let lane = 0; lane < 4; lane++) {
          const bin = (ranks.get(lane) >> shift) & 0xff;
          bins.set(bin, bins.get(bin) + weights.get(lane));
        }
      }
      let bin = 255;
      for (; bin > 0 && bins.get(bin) < wanted; bin--) wanted -= bins.get(bin);
      rank |= bin << shift;
    }
    return rank;
  }
}
