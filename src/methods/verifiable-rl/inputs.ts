/** Checks what a caller passes as features, labels and profiles, in think-reason-learn's order. */
import type { Cases, LabelledCases, Profile } from './cases.ts';
import type { VerifiableRLConfig } from './config.ts';
import { DataError } from './errors.ts';
import { entriesOf, layoutOf, type Slot } from './slots.ts';

/** A row for each case. */
export type Matrix = readonly ArrayLike<number>[];

/** A matrix for each slot: by name, or in slot order. */
export type Features = Readonly<Record<string, Matrix>> | ReadonlyMap<string, Matrix> | readonly Matrix[];

export interface Inputs {
  readonly slots: readonly Slot[];
  readonly config: VerifiableRLConfig;
  readonly features: Features;
  readonly profiles?: readonly Profile[];
}

function isSequence(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);
}

function isFlat(value: unknown): value is ArrayLike<unknown> {
  return isSequence(value) && !Array.prototype.some.call(value, isSequence);
}

function inSlotOrder({ slots, features }: Inputs): readonly unknown[] {
  if (Array.isArray(features)) {
    if (features.length === slots.length) return features;
    throw new DataError(`X is a list of ${features.length} arrays, and there are ${slots.length} slots.`);
  }
  if (typeof features !== 'object' || features === null || ArrayBuffer.isView(features)) {
    throw new DataError('X must be a mapping from slot names to arrays, or a list of arrays in slot order.');
  }
  const named = new Map(entriesOf(features as ReadonlyMap<string, Matrix>));
  const absent = slots.find(({ name }) => !named.has(name));
  if (absent) throw new DataError(`X has no slot "${absent.name}".`);
  return slots.map(({ name }) => named.get(name));
}

function matricesOf(inputs: Inputs): Matrix[] {
  const { slots } = inputs;
  const matrices = inSlotOrder(inputs).map((rows, slot): Matrix => {
    const isMatrix = Array.isArray(rows) && [...(rows as unknown[])].every(isFlat);
    if (isMatrix && (rows as Matrix).every((row, _, [first]) => row.length === first.length)) return rows as Matrix;
    throw new DataError(`Slot "${slots[slot].name}" must be 2-D: a list of rows of one length.`);
  });
  const odd = matrices.findIndex((rows) => rows.length !== matrices[0].length);
  if (odd < 0) return matrices;
  throw new DataError(
    `Slot "${slots[odd].name}" has ${matrices[odd].length} rows, and "${slots[0].name}" has ${matrices[0].length}.`,
  );
}

function checkProfiles({ slots, config, profiles }: Inputs, count: number): void {
  if (!profiles) return;
  if (profiles.length !== count) throw new DataError(`There are ${profiles.length} profiles for ${count} rows.`);
  const odd = profiles.findIndex((profile) =>
    typeof profile === 'string' ? config.revealed_text_only : !isSequence(profile) || profile.length !== slots.length,
  );
  if (odd < 0) return;
  const texts = `a list of ${slots.length} texts, one for each slot`;
  throw new DataError(
    `Profile ${odd} must be ${config.revealed_text_only ? `${texts}, under revealed_text_only` : `a text, or ${texts}`}.`,
  );
}

function packed(rows: Matrix, { name, width: known }: Slot): Float32Array {
  const width = rows[0].length;
  if (width === 0) throw new DataError(`Slot "${name}" has no features.`);
  if (width !== (known ?? width)) throw new DataError(`Slot "${name}" has a width of ${width}, not ${known}.`);
  const values = new Float32Array(rows.length * width);
  rows.forEach((row, index) => {
    for (let i = 0; i < width; i++) {
      if (typeof row[i] !== 'number' || !Number.isFinite(Math.fround(row[i]))) {
        throw new DataError(`Slot "${name}", row ${index}, feature ${i}: ${row[i]} is not a finite 32-bit number.`);
      }
      values[index * width + i] = row[i];
    }
  });
  return values;
}

function casesOf({ slots, profiles }: Inputs, matrices: readonly Matrix[]): Cases {
  const features = matrices.map((rows, slot) => packed(rows, slots[slot]));
  const layout = layoutOf(slots.map((slot, index) => ({ ...slot, width: matrices[index][0].length })))!;
  return { layout, count: matrices[0].length, features, profiles };
}

export function casesToPredict(inputs: Inputs): Cases {
  const matrices = matricesOf(inputs);
  if (matrices[0].length === 0) throw new DataError('X has no rows.');
  const cases = casesOf(inputs, matrices);
  checkProfiles(inputs, cases.count);
  return cases;
}

export function casesToTrainOn(inputs: Inputs, y: ArrayLike<number>): LabelledCases {
  const matrices = matricesOf(inputs);
  const count = matrices[0].length;
  if (!isFlat(y)) throw new DataError('y must be 1-D: a list of labels.');
  if (y.length !== count) throw new DataError(`y has ${y.length} labels, and X has ${count} rows.`);
  if (count === 0) throw new DataError('X and y are empty.');
  const labels = Array.from(y);
  const odd = labels.findIndex((label) => label !== 0 && label !== 1);
  if (odd >= 0) throw new DataError(`Label ${odd} is ${JSON.stringify(labels[odd])}. Every label must be 0 or 1.`);
  if (!labels.includes(1 - labels[0])) throw new DataError(`Every label is ${labels[0]}. Both classes are needed.`);
  checkProfiles(inputs, count);
  return { ...casesOf(inputs, matrices), labels: Uint8Array.from(labels) };
}
