import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import { hasTurns } from '../../config/turns.ts';
import { scan, type Splits } from '../../data/dataset.ts';
import { DATA_RULES, type DataRules } from '../../data/keys.ts';
import { recordPrompts } from '../../data/splits.ts';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';

/** What weights keep of their training data, so that an evaluation knows those rows under any name. */
export interface DataRecord {
  readonly data_rules: DataRules;
  /** An export has none. */
  readonly case_hashes?: string;
}

const records = new WeakMap<Splits, DataRecord>();

/** Reads the rows once, however many checkpoints ask. */
export async function dataRecord(data: Splits & { readonly rules?: DataRules }): Promise<DataRecord> {
  const record = records.get(data) ?? {
    data_rules: data.rules ?? DATA_RULES,
    case_hashes: await recordPrompts(data.train),
  };
  records.set(data, record);
  return record;
}

/** Under earlier rules, a JavaScript reward's digest was stored without the columns, and must still match. */
function readsWholeRows(config: TrainConfig, rules: DataRules): boolean {
  const own = Object.values(config.custom_rewards);
  return (
    methodOf(config).answersAreOptional === true ||
    hasTurns(config) ||
    (rules > 2 ? own.length > 0 : own.includes(PASSED_FUNCTION))
  );
}

/** Tells a resumed run whether its rows are the ones that it started on. WebCrypto cannot hash a stream. */
export async function dataDigest(
  { train, heldOut, rules = DATA_RULES }: Splits & { readonly rules?: DataRules },
  config: TrainConfig,
): Promise<string> {
  const isWhole = readsWholeRows(config, rules);
  const hash = sha256.create();
  for (const dataset of [train, heldOut]) {
    hash.update(utf8ToBytes(`${dataset.size}\n`));
    for await (const row of scan(dataset)) {
      const { problem, answers, source, isWritingPrompt, completion, aliases, clusters, images } = row;
      const fields = [
        problem,
        answers,
        source,
        isWritingPrompt,
        completion,
        ...(aliases ? ['aliases'] : []),
        ...(clusters ?? []),
        ...(images ?? []),
        ...(rules > 2 ? (row.messages ?? []) : []),
        ...(row.tools ?? []),
        ...(row.replies ?? []),
        ...(isWhole ? [row.columns] : []),
      ];
      hash.update(utf8ToBytes(JSON.stringify(fields)));
    }
  }
  return bytesToHex(hash.digest());
}
