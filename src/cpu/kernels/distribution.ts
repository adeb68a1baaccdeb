/**
 * The next-token distribution of one row of logits: softmax(logits / temperature) over the allowed ids. The sampler and
 * the loss both use it, which is what makes a fresh rollout's ratio 1. A mask is one bit an id.
 */
import { all, exp, greatest, multiplyAdd, QUAD, total } from './quads';
import { scratch } from './threads';

export const NO_MASK: i32 = -1;
/** Stands for minus infinity, whose product with a probability of 0 would not be a number. */
export const BARRED: f32 = -1e30;
/** Quads are added in f32 in runs of this many, and the runs in f64. */
const RUN = 64;

export function idsOf(quad: i32): v128 {
  return i32x4.add(i32x4.splat(4 * quad), i32x4(0, 1, 2, 3));
}

/** All ones in the lanes whose ids the mask has. */
export function lanesIn(mask: usize, quad: i32): v128 {
  const bits = i32x4(1, 2, 4, 8);
  return i32x4.eq(v128.and(i32x4.splat(load<u8>(mask + (quad >> 1)) >> (4 * (quad & 1))), bits), bits);
}

@unmanaged
export class Distribution {
  logits: usize;
  /** 0 if every id is allowed. */
  mask: usize;
  vocabSize: i32;
  quads: i32;
  temperature: f32;
  largest: f32;
  logMass: f32;
  entropy: f32;

  /** It lies at the start of the thread's scratch. */
  static of(logits: usize, mask: usize, vocabSize: i32, temperature: f32): Distribution {
    const row = changetype<Distribution>(scratch);
    row.logits = logits;
    row.mask = mask;
    row.vocabSize = vocabSize;
    row.quads = (vocabSize + 3) >> 2;
    row.temperature = temperature;
    row.measure();
    return row;
  }

  @inline
  scaled(quad: i32): v128 {
    const scaled = f32x4.div(v128.load(this.logits + quad * QUAD), all(this.temperature));
    if (!this.mask && 4 * quad + 4 <= this.vocabSize) return scaled;
    const known = i32x4.lt_s(idsOf(quad), i32x4.splat(this.vocabSize));
    return v128.bitselect(scaled, all(BARRED), this.mask ? v128.and(known, lanesIn(this.mask, quad)) : known);
  }

  @inline
  logprobs(quad: i32): v128 {
    return f32x4.sub(f32x4.sub(this.scaled(quad), all(this.largest)), all(this.logMass));
  }

  logprobOf(id: i32): f32 {
    return total(v128.and(this.logprobs(id >> 2), i32x4.eq(idsOf(id >> 2), i32x4.splat(id))));
  }

  private measure(): void {
    let peaks = all(BARRED);
    for (let quad = 0; quad < this.quads; quad++) peaks = f32x4.pmax(peaks, this.scaled(quad));
    const largest = all((this.largest = greatest(peaks)));
    let mass: f64 = 0;
    let moment: f64 = 0;
    for (let first = 0; first < this.quads; first += RUN) {
      let masses = all(0);
      let moments = all(0);
      for (let quad = first, end = min(first + RUN, this.quads); quad < end; quad++) {
        const shifted = f32x4.sub(this.scaled(quad), largest);
        const weights = exp(shifted);
        masses = f32x4.add(masses, weights);
        moments = multiplyAdd(weights, shifted, moments);
      }
      mass += total(masses);
      moment += total(moments);
    }
    this.logMass = Mathf.log(<f32>mass);
    this.entropy = this.logMass - <f32>(moment / mass);
  }
}
