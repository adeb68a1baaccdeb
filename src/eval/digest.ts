/** Digests of a model and of its rows. They name its outputs in the store, so that only the same work is reused. */
import { sha256 } from '../base/bytes.ts';
import { cellOf, scan, shortCellsOf, type Dataset, type Row } from '../data/dataset.ts';
import { weightsHash } from '../model/fingerprint.ts';
import type { OpenedModel } from '../runs/open-model.ts';

/** Identifies the weights in use, the base's and the adapter's, whatever they are called. It reads them all. */
export async function modelDigest({ base, adapter }: OpenedModel): Promise<string> {
  const lines = [await weightsHash(base.weights)];
  if (!adapter) return lines[0];
  lines.push(JSON.stringify(adapter.lora));
  for (const [name, { data }] of [...adapter.tensors].sort(([a], [b]) => (a < b ? -1 : 1))) {
    lines.push(`${name} ${await sha256(new Uint8Array(data.buffer, data.byteOffset, data.byteLength))}`);
  }
  return sha256(lines.join('\n'));
}

/** What decides a model's outputs, whatever it is called. The probe stands for its chat template and vocabulary. */
export async function identityOf(model: OpenedModel): Promise<unknown> {
  const { architecture, tokenizer } = model.base;
  const probe = tokenizer.encodeChat([{ role: 'user', content: 'Which model is this?' }]);
  return [await modelDigest(model), architecture, tokenizer.stopIds, probe];
}

const DIGEST_CHUNK = 2 ** 20;

/** The digest covers all that a stored row holds, and its prompt's ids. `isWhole` adds the columns that a reward may read. */
export async function digestRows(
  rows: Dataset,
  encode: (row: Row) => number[],
  hashKey: string,
  isWhole: boolean,
  signal?: AbortSignal,
): Promise<{ lengths: number[]; unkeyed: number; digest: string }> {
  const lengths: number[] = [];
  let unkeyed = 0;
  let listing = hashKey;
  for await (const row of scan(rows)) {
    signal?.throwIfAborted();
    const ids = encode(row);
    lengths.push(ids.length);
    if (cellOf(row, hashKey) === undefined) unkeyed++;
    const { problem, answers, aliases, source, posterior, images = [] } = row;
    listing += JSON.stringify([ids, problem, answers, aliases, source, posterior, shortCellsOf(row), ...images]);
    if (isWhole) listing += JSON.stringify(row.columns ?? null);
    if (listing.length > DIGEST_CHUNK) listing = await sha256(listing);
  }
  return { lengths, unkeyed, digest: await sha256(listing) };
}
