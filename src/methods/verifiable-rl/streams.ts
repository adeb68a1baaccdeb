/** Every draw is keyed by the seed, its purpose and its place in the run, so a checkpoint holds no generator. */
import { Random } from '../../base/random.ts';

const PURPOSES = [
  'policy weights',
  'classifier weights',
  'pretraining',
  'order',
  'episodes',
  'rollouts',
  'replay',
  'prediction',
  'split',
  'random policy',
  'clinic',
] as const;

export function stream(seed: number, purpose: (typeof PURPOSES)[number], ...place: readonly number[]): Random {
  return new Random(seed, PURPOSES.indexOf(purpose), ...place);
}

/** Uniform in [0, 1), and exact as f32, so that the host and a GPU compare the same numbers. */
export function uniforms(random: Random, count: number): Float32Array {
  const draws = new Float32Array(count);
  for (let i = 0; i < count; i++) draws[i] = random.integer(2 ** 24) / 2 ** 24;
  return draws;
}
