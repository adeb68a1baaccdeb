import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { scan, type Splits } from '../data/dataset.ts';

/** Tells a resumed run whether its rows are the ones that it started on. WebCrypto cannot hash a stream. */
export async function dataDigest({ train, heldOut }: Splits): Promise<string> {
  const hash = sha256.create();
  for (const dataset of [train, heldOut]) {
    hash.update(utf8ToBytes(`${dataset.size}\n`));
    for await (const { problem, answers, source, isWritingPrompt, completion, aliases, clusters, images } of scan(
      dataset,
    )) {
      const fields = [
        problem,
        answers,
        source,
        isWritingPrompt,
        completion,
        ...(aliases ? ['aliases'] : []),
        ...(clusters ?? []),
        ...(images ?? []),
      ];
      hash.update(utf8ToBytes(JSON.stringify(fields)));
    }
  }
  return bytesToHex(hash.digest());
}
