import { sha256, weightsHash } from '../model/fingerprint.ts';
import type { OpenedModel } from '../runs/open-model.ts';

/** Identifies the weights in use, the base's and the adapter's, whatever they are called. It reads them all. */
export async function modelDigest({ base, adapter }: OpenedModel): Promise<string> {
  const lines = [await weightsHash(base.weights)];
  if (!adapter) return lines[0];
  lines.push(JSON.stringify(adapter.lora));
  for (const [name, { data }] of [...adapter.tensors].sort(([a], [b]) => (a < b ? -1 : 1))) {
    lines.push(`${name} ${await sha256(new Uint8Array(data.buffer, data.byteOffset, data.byteLength))}`);
  }
  return sha256(new TextEncoder().encode(lines.join('\n')));
}
