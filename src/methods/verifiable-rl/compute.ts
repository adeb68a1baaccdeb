/** The one way into compute/, so that TensorFlow.js loads only when a network runs. */
export type Compute = typeof import('./compute/index.ts');

export function loadCompute(): Promise<Compute> {
  return import('./compute/index.ts');
}
