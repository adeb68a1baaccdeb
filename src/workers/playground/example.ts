import { InputError } from '../../base/errors.ts';
import { MissingSplitError } from '../../data/dataset.ts';
import type { DataAccess } from '../data/protocol.ts';
import { openSplit } from '../data/sources.ts';
import type { Example } from './protocol.ts';

/** From the test split, where there is one. The index wraps around. */
export async function exampleFrom(dataset: string, wanted: number, access: DataAccess): Promise<Example> {
  const split = await openSplit(dataset, 'test', access).catch((error: unknown) => {
    if (error instanceof MissingSplitError) return openSplit(dataset, 'train', access);
    throw error;
  });
  const count = split.size;
  if (count === 0) throw new InputError(`${dataset}: there are no rows in it.`);
  const index = ((wanted % count) + count) % count;
  const [{ problem, answers, source, aliases, posterior, images }] = await split.rows([index]);
  return { dataset, index, count, problem, answers, source, aliases, posterior, images };
}
