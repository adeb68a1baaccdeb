/** A network's weights on the host: under think-reason-learn's names, or end to end as the optimiser holds them. */
import type { Random } from '../../base/random.ts';
import { elementCount } from '../../model/dtypes.ts';
import type { HostTensor, HostTensors } from '../../model/types.ts';
import { stateWidth } from './cases.ts';
import type { VerifiableRLConfig } from './config.ts';
import { DataError } from './errors.ts';
import { entriesOf, type SlotLayout } from './slots.ts';

/** The widths from a network's input to its output: five numbers, for four layers. */
export type Widths = readonly number[];

/** Tensors under the names `net.0.weight` to `net.6.bias`. A weight is [outputs, inputs]. */
export type StateDict = HostTensors | Readonly<Record<string, HostTensor>>;

/** All that a prediction needs. */
export interface Fitted {
  readonly layout: SlotLayout;
  readonly config: VerifiableRLConfig;
  readonly policy: Float32Array;
  readonly classifier: Float32Array;
}

export function widthsOf(layout: SlotLayout, config: VerifiableRLConfig): Record<'policy' | 'classifier', Widths> {
  const inputs = stateWidth(layout, config);
  const widths = (hidden: number, outputs: number): Widths => [inputs, hidden, hidden >> 1, hidden >> 1, outputs];
  return { policy: widths(config.policy_hidden, layout.names.length + 1), classifier: widths(config.clf_hidden, 1) };
}

export interface Part {
  readonly name: string;
  readonly shape: number[];
  readonly start: number;
  readonly end: number;
  readonly fanIn: number;
}

/** Each layer's weight, and then its bias. */
export function partsOf(widths: Widths): Part[] {
  let end = 0;
  return widths.slice(1).flatMap((outputs, layer) =>
    Object.entries({ weight: [outputs, widths[layer]], bias: [outputs] }).map(([kind, shape]) => ({
      name: `net.${2 * layer}.${kind}`,
      shape,
      start: end,
      end: (end += elementCount(shape)),
      fanIn: widths[layer],
    })),
  );
}

export function parameterCount(widths: Widths): number {
  return partsOf(widths).at(-1)!.end;
}

/** As PyTorch's Linear starts: weights and biases uniform within 1 / sqrt(fan-in). */
export function freshWeights(widths: Widths, random: Random): Float32Array {
  const weights = new Float32Array(parameterCount(widths));
  for (const { start, end, fanIn } of partsOf(widths)) {
    for (let i = start; i < end; i++) weights[i] = (2 * random.next() - 1) / Math.sqrt(fanIn);
  }
  return weights;
}

export function stateDictOf(weights: Float32Array, widths: Widths): HostTensors {
  return new Map(
    partsOf(widths).map(({ name, shape, start, end }) => [name, { shape, data: weights.slice(start, end) }]),
  );
}

/** Names and shapes must match exactly. `place` starts the message if they do not. */
export function weightsFrom(stateDict: StateDict, widths: Widths, place: string): Float32Array {
  const tensors = new Map(entriesOf(stateDict));
  const parts = partsOf(widths);
  for (const { name, shape, start, end } of parts) {
    const tensor = tensors.get(name);
    if (!tensor) throw new DataError(`${place} has no tensor ${name}.`);
    if (tensor.shape.join() !== shape.join() || tensor.data.length !== end - start) {
      throw new DataError(
        `${place}: ${name} has the shape [${tensor.shape.join(', ')}], and the slots and the config ` +
          `need [${shape.join(', ')}]. Check the slots' widths, policy_hidden, clf_hidden and mask_bits.`,
      );
    }
    if (!tensor.data.every(Number.isFinite)) throw new DataError(`${place}: ${name} has values that are not finite.`);
  }
  const extra = [...tensors.keys()].find((name) => !parts.some((part) => part.name === name));
  if (extra !== undefined) throw new DataError(`${place} has a tensor ${extra}, which this network does not.`);
  const weights = new Float32Array(parameterCount(widths));
  for (const { name, start } of parts) weights.set(tensors.get(name)!.data, start);
  return weights;
}
