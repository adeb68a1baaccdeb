/**
 * Scores target tokens against a chunk of logits [rows, vocabSize]. A row of a prefix tree may have several targets.
 * Backward also replaces the logits with the gradient of: sum over targets of weight * logprob + entropyWeight * entropy.
 */
import { Matrix, Values } from './buffers';
import { Distribution, NO_MASK } from './distribution';
import { Records } from './placement';
import { all, exp, multiplyAdd } from './quads';

@unmanaged
class Query {
  firstTarget: i32;
  endTarget: i32;
  maskAt: i32;
}

@unmanaged
class Target {
  id: i32;
  weight: f32;
  entropyWeight: f32;
}

@unmanaged
export class Logprobs {
  rows: i32;
  vocabSize: i32;
  firstQuery: i32;
  backward: i32;
  temperature: f32;
  logits: Matrix;
  masks: Values<u32>;
  queries: Records<Query>;
  targets: Records<Target>;
  /** (logprob, entropy) for each target. */
  results: Values<f32>;

  count(): i32 {
    return this.rows;
  }

  run(row: i32): void {
    const query = this.queries.get(this.firstQuery + row);
    const mask = query.maskAt === NO_MASK ? 0 : this.masks.at(query.maskAt);
    const distribution = Distribution.of(this.logits.at(row), mask, this.vocabSize, this.temperature);
    let weight: f32 = 0;
    let entropyWeight: f32 = 0;
    for (let i = query.firstTarget; i < query.endTarget; i++) {
      const target = this.targets.get(i);
      weight += target.weight;
      entropyWeight += target.entropyWeight;
      this.results.set(2 * i, distribution.logprobOf(target.id));
      this.results.set(2 * i + 1, distribution.entropy);
    }
    if (!this.backward) return;

    for (let quad = 0; quad < distribution.quads; quad++) {
      const logprobs = distribution.logprobs(quad);
      const surprise = f32x4.add(f32x4.pmax(logprobs, all(-100)), all(distribution.entropy));
      const gradient = multiplyAdd(all(entropyWeight), surprise, all(weight));
      this.logits.set(row, quad, f32x4.div(f32x4.mul(exp(logprobs), gradient), all(-this.temperature)));
    }
    const gradients = this.logits.floats(row);
    for (let i = query.firstTarget; i < query.endTarget; i++) {
      const target = this.targets.get(i);
      gradients.set(target.id, gradients.get(target.id) + target.weight / this.temperature);
    }
  }
}
