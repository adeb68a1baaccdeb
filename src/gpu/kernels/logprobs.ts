/**
 * Scores target tokens against a chunk of logits [rows, vocabSize]. A row of a prefix tree may have several targets.
 * Backward also replaces the logits with the gradient of: sum over targets of weight * logprob + entropyWeight * entropy.
 */
import type { Gpu } from '../device.ts';
import { defineKernel } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type DeviceBuffer, type View } from '../view.ts';
import { distributionLanes, distributionWgsl } from './distribution.ts';

export interface Logprobs {
  readonly rows: number;
  readonly vocabSize: number;
  readonly temperature: number;
  readonly logits: View;
  readonly masks: DeviceBuffer;
  /** From `firstQuery`, 3 words a row: its first target, the end of its targets, and where its mask starts. */
  readonly queries: DeviceBuffer;
  readonly firstQuery: number;
  /** 3 words each: the id (u32), the weight and the entropy weight (f32). */
  readonly targets: DeviceBuffer;
  /** (logprob, entropy) for each target. */
  readonly results: DeviceBuffer;
}

const GRADIENT = `
  teamSync();
  if (live) {
    for (var quad = lane; quad < quadCount(); quad += LANES) {
      let logprob = scaledLogits(row, quad) - distribution.largest - distribution.logMass;
      let gradient = weights.x + weights.y * (max(logprob, vec4f(-100.0)) + distribution.entropy);
      logits[row.logitsAt + quad] = -boundedExp(logprob) * gradient / p.temperature;
    }
  }
  teamSync();
  if (live && lane == 0u) {
    for (var i = query.firstTarget; i < query.endTarget; i++) {
      let hot = idsOf(targets[i].id / 4u) == vec4u(targets[i].id);
      logits[row.logitsAt + targets[i].id / 4u] += vec4f(hot) * targets[i].weight / p.temperature;
    }
  }`;

const kernel = defineKernel('logprobs', (lanes: number, backward: boolean) => {
  const { threads, prologue } = teams(lanes);
  return {
    threads,
    reads: { masks: 'u32', queries: 'Query', targets: 'Target' },
    writes: { logits: 'vec4f', results: 'vec2f' },
    integers: ['rows', 'vocabSize', 'firstQuery', ...viewParameterNames('logits')],
    floats: ['temperature'],
    declarations: `${distributionWgsl(lanes)}
      struct Query { firstTarget: u32, endTarget: u32, maskAt: u32 }
      struct Target { id: u32, weight: f32, entropyWeight: f32 }`,
    body: `${prologue('p.rows')}
      let query = queries[p.firstQuery + item];
      let row = Row(${rowOf('logits', 'item')}, query.maskAt);
      let distribution = distributionOf(row, lane);
      var weights = vec2f();
      for (var i = query.firstTarget; i < query.endTarget; i++) {
        weights += vec2f(targets[i].weight, targets[i].entropyWeight);
        if (live && lane == 0u) { results[i] = vec2f(logprobOf(row, distribution, targets[i].id), distribution.entropy); }
      }
      ${backward ? GRADIENT : ''}`,
  };
});

export function logprobs(gpu: Gpu, job: Logprobs, backward: boolean): void {
  const { rows, vocabSize, temperature, logits, masks, queries, firstQuery, targets, results } = job;
  const lanes = distributionLanes(gpu, vocabSize);
  const { buffers, parameters } = bindViews(
    { logits },
    { rows, vocabSize, firstQuery, temperature, backward: +backward },
  );
  gpu.dispatch(kernel(lanes, backward), {
    buffers: { ...buffers, masks, queries, targets, results },
    parameters,
    groups: teamGroups(rows, lanes),
    work: 100 * rows * vocabSize,
  });
}
