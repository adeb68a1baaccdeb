/** What the package exports. It runs in a browser and on Node. */
export * from './methods/verifiable-rl/index.ts';
