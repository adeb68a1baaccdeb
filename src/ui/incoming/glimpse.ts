/** What a file seems to be, from its name and first bytes. */
import type { Glimpse } from '../methods/panel.ts';

export type FileKind = 'trainingConfigs' | 'evalConfigs' | 'rewards' | 'runs' | 'data';

const HEAD_BYTES = 64 * 1024;
export const TABLE = /\.(jsonl|ndjson|csv|tsv|parquet)(\.gz)?$/i;

/** The keys looked for are ASCII, so UTF-16 needs no more than its zeros dropped. */
async function headOf(file: File): Promise<string> {
  return (await file.slice(0, HEAD_BYTES).text()).replaceAll('\0', '');
}

function usualKind(name: string, head: string, hasKey: Glimpse['hasKey']): FileKind | undefined {
  if (TABLE.test(name)) return 'data';
  if (/\.[cm]?js$/i.test(name)) return 'rewards';
  if (/\.zip$/i.test(name)) return 'runs';
  if (/\.ya?ml(\.txt)?$/i.test(name)) return 'trainingConfigs';
  if (hasKey('problem|question|prompt|answers?')) return 'data';
  if (hasKey('model_name_or_path|reward_funcs') || /^(model_name_or_path|reward_funcs):/m.test(head)) {
    return 'trainingConfigs';
  }
  const namesModels = hasKey('dataset_name') && hasKey('model');
  return namesModels || hasKey('check_fn|vllm_task|hash_key') ? 'evalConfigs' : undefined;
}

/** `usual` is what it is, unless a method claims it. */
export async function glimpseOf(file: File): Promise<Glimpse & { readonly usual?: FileKind }> {
  const head = await headOf(file);
  const hasKey = (names: string): boolean => new RegExp(`[{,\\s]["'“](${names})["'”]\\s*:`).test(head);
  const usual = usualKind(file.name, head, hasKey);
  return { name: file.name, hasKey, isKnown: usual !== undefined, usual };
}
