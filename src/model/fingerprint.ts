/** Everything about a base model that decides what a checkpoint on it computes. It ignores names, sharding and formatting. */
import { z } from 'zod';
import { sha256 } from '../base/bytes.ts';
import { readPieces, tensorNamed } from './safetensors.ts';
import { tokenizerDefinition } from './tokenizer.ts';
import type { ModelFiles, PretrainedModel, TensorSource } from './types.ts';

/** Part of the hash's definition: changing it would disown every adapter already written. */
const HASHED_PIECE_ELEMENTS = 2 ** 22;

const knownHashes = new WeakMap<TensorSource, string>();

/**
 * Identifies weights, whatever they are called and however they are sharded.
 * It is the SHA-256 of a line a tensor, in order of name: its name, dtype and shape, and the SHA-256 of each piece of it.
 * It has two levels because WebCrypto cannot hash a stream.
 */
export async function weightsHash(weights: TensorSource): Promise<string> {
  const remembered = knownHashes.get(weights);
  if (remembered) return remembered;
  let listing = '';
  for (const name of [...weights.tensors.keys()].sort()) {
    const { dtype, shape } = tensorNamed(weights.tensors, name);
    listing += `${name} ${dtype} ${shape.join('x')}`;
    for await (const piece of readPieces(weights, name, HASHED_PIECE_ELEMENTS)) listing += ` ${await sha256(piece)}`;
    listing += '\n';
  }
  const hash = await sha256(listing);
  knownHashes.set(weights, hash);
  return hash;
}

export const fingerprintSchema = z.object({
  weights: z.string(),
  config: z.string(),
  tokenizer: z.string(),
  template: z.string(),
});

export type Fingerprint = z.infer<typeof fingerprintSchema>;

const PART_NAMES = { weights: 'weights', config: 'config', tokenizer: 'tokenizer', template: 'chat template' } as const;

function withSortedKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function hashOf(value: unknown): Promise<string> {
  return sha256(JSON.stringify(value, withSortedKeys));
}

type PromptParts = Pick<Fingerprint, 'tokenizer' | 'template'>;

/** A run goes on saving after its base's files have been moved. */
const knownParts = new WeakMap<ModelFiles, PromptParts>();

async function promptParts({ files, tokenizer }: PretrainedModel): Promise<PromptParts> {
  const { tokens, template } = await tokenizerDefinition(files);
  const stopIds = [...tokenizer.stopIds].sort((a, b) => a - b);
  return { tokenizer: await hashOf([tokens, stopIds]), template: await hashOf([template]) };
}

/** Stored runs and adapters record it, so what goes into it must not change. */
export async function fingerprintOf(model: PretrainedModel): Promise<Fingerprint> {
  const { files, architecture, imageProcessor, weights } = model;
  const parts = knownParts.get(files) ?? (await promptParts(model));
  knownParts.set(files, parts);
  // A longer context alone changes no result.
  const config = await hashOf([{ ...architecture, maxPositions: undefined }, imageProcessor]);
  return { weights: await weightsHash(weights), config, ...parts };
}

/** Such as "config and chat template". Undefined if every part that was recorded is the same. */
export async function changedParts(
  recorded: Partial<Fingerprint>,
  model: PretrainedModel,
): Promise<string | undefined> {
  const parts = fingerprintSchema.keyof().options.filter((part) => recorded[part]);
  if (parts.length === 0) return undefined;
  const present = await fingerprintOf(model);
  const changed = parts.filter((part) => recorded[part] !== present[part]);
  return new Intl.ListFormat('en-GB').format(changed.map((part) => PART_NAMES[part])) || undefined;
}
