/**
 * Draws one token from each row of logits, in transformers' order: repetition penalty, temperature, top-k, top-p, min-p.
 * Nothing is sorted. Each cut-off is found a byte at a time, by a histogram, and the draw is the largest score after Gumbel noise, where
 * an id's noise depends only on the row's key, its position and the id.
 */
import type { Gpu } from '../device.ts';
import { defineKernel } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type DeviceBuffer, type View } from '../view.ts';
import { distributionLanes, distributionWgsl, maskWords } from './distribution.ts';
import { TOKEN_WGSL } from './placement.ts';

export interface SamplingSettings {
  /** 0 takes the likeliest token, and reports log-probabilities at temperature 1. */
  readonly temperature: number;
  readonly topK?: number;
  readonly topP?: number;
  readonly minP?: number;
  readonly repetitionPenalty?: number;
}

export interface SampleJob extends SamplingSettings {
  readonly rows: number;
  readonly vocabSize: number;
  readonly logits: View;
  /** Row i of the logits is row `firstRow + i` of `keys`, `masks` and `seen`. */
  readonly firstRow: number;
  readonly keys: DeviceBuffer;
  readonly masks: DeviceBuffer;
  readonly masked: boolean;
  /** A bit for each id that the penalty applies to; the drawn id is added. */
  readonly seen: DeviceBuffer;
  /** Row i's position is in tokens[firstToken + i]; its draw goes to draws[firstToken + i] and ids[firstId + i]. */
  readonly tokens: DeviceBuffer;
  readonly firstToken: number;
  /** 3 words each: the id (u32), then its log-probability and the entropy (f32), before penalty and cut-offs. */
  readonly draws: DeviceBuffer;
  readonly ids: DeviceBuffer;
  readonly firstId: number;
}

const FUNCTIONS = `
  struct Draw { id: u32, logprob: f32, entropy: f32 }

  fn scoresOf(row: Row, seenAt: u32, quad: u32) -> vec4f {
    let scores = scaledLogits(row, quad);
    if (p.penalty == 1.0) { return scores; }
    let penalised = select(scores / p.penalty, scores * p.penalty, scores < vec4f());
    return select(scores, penalised, bitsOf(seen[seenAt + quad / 8u], quad) & (scores > vec4f(BARRED)));
  }

  // Maps floats to integers of the same order.
  fn rankOf(scores: vec4f) -> vec4u {
    let bits = bitcast<vec4u>(scores);
    return select(bits | vec4u(0x80000000u), ~bits, bits >= vec4u(0x80000000u));
  }

  fn scramble(value: vec4u) -> vec4u {
    var x = (value ^ (value >> vec4u(16u))) * 0x7feb352du;
    x = (x ^ (x >> vec4u(15u))) * 0x846ca68bu;
    return x ^ (x >> vec4u(16u));
  }

  // The winners are those with the smallest u, where a card's log(1 - u) is mostly error; a series takes over there.
  fn gumbel(bits: vec4u) -> vec4f {
    let u = min((vec4f(bits) + 0.5) / 4294967296.0, vec4f(0.9999999));
    return -log(select(-log(1.0 - u), u * (1.0 + u * (0.5 + u / 3.0)), u < vec4f(0.02)));
  }`;

const BINS = 256;
/** Of the likeliest id's mass. Whole numbers add up alike in any order. */
const MASS_UNITS = 2 ** 31;

/** The highest rank that leaves `topK` ids at or above it or, by mass, `topP` of the mass that ranks at least `least`. */
const SELECTION = `
  var<workgroup> lows: array<atomic<u32>, ${BINS}>;
  var<workgroup> carries: array<atomic<u32>, ${BINS}>;

  fn weightIn(bin: u32) -> f32 { return f32(atomicLoad(&carries[bin])) * 4294967296.0 + f32(atomicLoad(&lows[bin])); }

  fn cutOff(row: Row, seenAt: u32, lane: u32, largest: f32, least: u32, byMass: bool) -> u32 {
    var rank = 0u;
    var wanted = f32(p.topK);
    for (var byte = 0u; byte < 4u; byte++) {
      let shift = 24u - 8u * byte;
      let known = ~(0xffffffffu >> (8u * byte));
      for (var bin = lane; bin < ${BINS}u; bin += LANES) { atomicStore(&lows[bin], 0u); atomicStore(&carries[bin], 0u); }
      workgroupBarrier();
      for (var quad = lane; quad < quadCount(); quad += LANES) {
        let scores = scoresOf(row, seenAt, quad);
        let ranks = rankOf(scores);
        let own = select(vec4u(1u), vec4u(round(boundedExp(scores - largest) * ${MASS_UNITS}.0)), byMass);
        let weights = select(vec4u(), own, ((ranks & vec4u(known)) == vec4u(rank)) & (ranks >= vec4u(least)));
        for (var i = 0u; i < 4u; i++) {
          if (weights[i] == 0u) { continue; }
          let bin = (ranks[i] >> shift) % ${BINS}u;
          if (atomicAdd(&lows[bin], weights[i]) > ~weights[i]) { atomicAdd(&carries[bin], 1u); }
        }
      }
      workgroupBarrier();
      if (byMass && byte == 0u) {
        var mass = 0.0;
        for (var bin = 0u; bin < ${BINS}u; bin++) { mass += weightIn(bin); }
        wanted = max(p.topP * mass, 1.0);
      }
      var bin = ${BINS - 1}u;
      for (; bin > 0u && weightIn(bin) < wanted; bin--) { wanted -= weightIn(bin); }
      rank |= bin << shift;
      workgroupBarrier();
    }
    return max(rank, least);
  }`;

const CUT_OFFS = `
  var largest = distribution.largest;
  if (p.penalty != 1.0) {
    var peaks = vec4f(BARRED);
    for (var quad = lane; quad < quadCount(); quad += LANES) { peaks = max(peaks, scoresOf(row, seenAt, quad)); }
    largest = greatest(peaks);
  }
  if (p.topK > 0u) { least = cutOff(row, seenAt, lane, largest, least, false); }
  if (p.topP < 1.0) { least = cutOff(row, seenAt, lane, largest, least, true); }
  if (p.minP > 0.0) { least = max(least, rankOf(vec4f(min(largest + log(p.minP), largest))).x); }`;

const kernel = defineKernel('sample', (lanes: number, cutOffs: boolean) => {
  const { threads, prologue } = teams(lanes);
  const integers = ['rows', 'vocabSize', 'words', 'firstRow', 'firstToken', 'firstId', 'masked', 'topK'];
  return {
    threads,
    reads: { logits: 'vec4f', masks: 'u32', keys: 'u32', tokens: 'Token' },
    writes: { seen: 'u32', draws: 'Draw', ids: 'u32' },
    integers: [...integers, ...viewParameterNames('logits')],
    floats: ['temperature', 'noise', 'topP', 'minP', 'penalty'],
    declarations: TOKEN_WGSL + distributionWgsl(lanes) + FUNCTIONS + (cutOffs ? SELECTION : ''),
    body: `${prologue('p.rows')}
      let seenAt = (p.firstRow + item) * p.words;
      let row = Row(${rowOf('logits', 'item')}, select(NO_MASK, seenAt, p.masked != 0u));
      let distribution = distributionOf(row, lane);
      var least = 0u;
      ${cutOffs ? CUT_OFFS : ''}
      let key = scramble(keys[p.firstRow + item] + scramble(vec4u(tokens[p.firstToken + item].position + 1u)));
      var best = vec4f(BARRED);
      var bestIds = vec4u();
      for (var quad = lane; quad < quadCount(); quad += LANES) {
        let scores = scoresOf(row, seenAt, quad);
        let noisy = scores + p.noise * gumbel(scramble(key ^ scramble(idsOf(quad))));
        let better = (noisy > best) & (rankOf(scores) >= vec4u(least));
        best = select(best, noisy, better);
        bestIds = select(bestIds, idsOf(quad), better);
      }
      let winning = greatest(best);
      let id = min(u32(-greatest(select(vec4f(BARRED), -vec4f(bestIds), best == vec4f(winning)))), p.vocabSize - 1u);
      if (live && lane == 0u) {
        draws[p.firstToken + item] = Draw(id, logprobOf(row, distribution, id), distribution.entropy);
        ids[p.firstId + item] = id;
        seen[seenAt + id / 32u] |= 1u << (id % 32u);
      }`,
  };
});

export function sample(gpu: Gpu, job: SampleJob): void {
  const { rows, vocabSize, logits, firstRow, firstToken, firstId, keys, masks, seen, tokens, draws, ids } = job;
  const { temperature, topK = 0, topP = 1, minP = 0, repetitionPenalty: penalty = 1 } = job;
  const selections = +(topK > 0) + +(topP < 1);
  const cutOffs = selections > 0 || minP > 0;
  const passes = 3 + 4 * selections + +(cutOffs && penalty !== 1);
  // A histogram belongs to a whole workgroup.
  const lanes = Math.max(distributionLanes(gpu, vocabSize), cutOffs ? 64 : 1);
  const shape = { rows, vocabSize, words: maskWords(vocabSize), firstRow, firstToken, firstId, masked: +job.masked };
  const settings = { temperature: temperature || 1, noise: temperature > 0 ? 1 : 0, topK, topP, minP, penalty };
  const { buffers, parameters } = bindViews({ logits }, { ...shape, ...settings });
  gpu.dispatch(kernel(lanes, cutOffs), {
    buffers: { ...buffers, masks, keys, tokens, seen, draws, ids },
    parameters,
    groups: teamGroups(rows, lanes),
    work: 50 * passes * rows * vocabSize,
    cost: () => ({ flops: 0, loadedBytes: 4 * passes * rows * vocabSize }),
  });
}
