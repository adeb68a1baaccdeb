/** Running trained networks. They are on the device only for the length of a call. */
import { batchesOf, indices } from '../../../base/lists.ts';
import { stateVectors, type Cases, type State } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { policyOf, sigmoid } from '../distribution.ts';
import { stream } from '../streams.ts';
import { adviceOf, type ActionSupervisor } from '../supervisor.ts';
import { predictedAction, startOf, walkOn, type PredictedWalk, type Walk } from '../walk.ts';
import { widthsOf, type Fitted } from '../weights.ts';
import { MOST_ELEMENTS, type Device } from './device.ts';
import { Network } from './network.ts';

export interface WalkOptions {
  readonly supervisor?: ActionSupervisor;
  /** Read only without `greedy`. */
  readonly seed: number;
  /** Walks to go on with, in place of a new one for each case. */
  readonly from?: Walk[];
}

async function logitsAt(
  network: Network,
  cases: Cases,
  states: readonly State[],
  config: VerifiableRLConfig,
): Promise<Float32Array> {
  const outputs = network.widths[network.widths.length - 1];
  const size = Math.ceil(MOST_ELEMENTS / Math.max(...network.widths));
  const logits = new Float32Array(states.length * outputs);
  for (const [index, batch] of batchesOf(states, size).entries()) {
    const [values] = await network.device.read(() => [network.logits(stateVectors(cases, batch, config))]);
    logits.set(values, index * size * outputs);
  }
  return logits;
}

export async function policiesAt(
  policy: Network,
  cases: Cases,
  states: readonly State[],
  config: VerifiableRLConfig,
): Promise<number[][]> {
  const logits = await logitsAt(policy, cases, states, config);
  const width = logits.length / states.length;
  return states.map(({ mask }, index) => policyOf(logits.subarray(index * width, (index + 1) * width), mask, config));
}

/** The probability of the positive class at each state. */
export async function classify(
  device: Device,
  { config, classifier }: Pick<Fitted, 'config' | 'classifier'>,
  cases: Cases,
  states: readonly State[],
): Promise<number[]> {
  const network = new Network(device, widthsOf(cases.layout, config).classifier, classifier);
  try {
    return Array.from(await logitsAt(network, cases, states, config), sigmoid);
  } finally {
    network.dispose();
  }
}

export async function predictWalks(
  device: Device,
  fitted: Fitted,
  cases: Cases,
  { supervisor, seed, from }: WalkOptions,
): Promise<PredictedWalk[]> {
  const { config } = fitted;
  const policy = new Network(device, widthsOf(cases.layout, config).policy, fitted.policy);
  const walks = await walkOn(from ?? indices(cases.count).map(startOf), {
    steps: config.max_steps,
    policyAt: (states) => policiesAt(policy, cases, states, config),
    advice: adviceOf(supervisor, cases, config),
    choose: (shares, walk) =>
      predictedAction(shares, walk, config, () => stream(seed, 'prediction', walk.row, walk.queries.length).next()),
  }).finally(() => policy.dispose());
  const probabilities = await classify(device, fitted, cases, walks);
  return walks.map((walk, index) => ({ ...walk, probability: probabilities[index] }));
}
