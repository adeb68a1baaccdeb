/** What an eval config names and the user must supply: its models, judges and data. */
import { fileNameOf } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { MissingSplitError, type Dataset } from '../data/dataset.ts';
import { DATA_RULES, rulesOf } from '../data/keys.ts';
import { countRecorded, holdOut } from '../data/splits.ts';
import type { TrainedWith } from '../runs/folder/trained-with.ts';
import { isPlaceholder, type BindingTarget } from './eval-json.ts';
import type { EvalConfig, SharedSettings, Unbound } from './types.ts';

/** Each throws an InputError that says why the name cannot be had. */
export interface Probes {
  model(name: string): unknown;
  dataset(name: string): unknown;
}

export async function findUnbound({ shared, models }: EvalConfig, probes: Probes): Promise<Unbound[]> {
  const wanted: (BindingTarget & { value: string })[] = [{ kind: 'dataset', value: shared.dataset_name ?? '' }];
  models.forEach(({ model, judge }, entry) => {
    wanted.push({ kind: 'model', entry, value: model });
    if (judge?.kind === 'local') wanted.push({ kind: 'judge', entry, value: judge.model });
  });

  const unbound: Unbound[] = [];
  for (const target of wanted) {
    const { kind, value } = target;
    try {
      if (value === '') throw new InputError(`The config names no ${kind === 'dataset' ? 'data set' : kind}.`);
      if (isPlaceholder(value)) throw new InputError(`${value} is a placeholder.`);
      await (kind === 'dataset' ? probes.dataset(value) : probes.model(value));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unbound.push({ ...target, reason: error.message });
    }
  }
  return unbound;
}

/**
 * The rows that the config means. `open` gives a split of its data set, and a lone file is every split of itself.
 * Under `held_out`, data with no split of its own to test on gives the rows that training set aside, by the rules of
 * the last of `models` that was trained here.
 */
export async function openRows(
  { split, held_out: heldOut }: SharedSettings,
  open: (split: string) => Promise<Dataset>,
  models: readonly { readonly trainedWith?: TrainedWith }[] = [],
): Promise<Dataset> {
  if (!heldOut) return open(split);
  const train = await open(heldOut.split);
  const test = await open(split).catch((error: unknown) => {
    // As in training, the default split may be absent, and one that the user named may not.
    if (split === 'test' && error instanceof MissingSplitError) return undefined;
    throw error;
  });
  if (test && !(await startAlike(train, test))) return test;
  if ((heldOut.of_rows ?? train.size) !== train.size) {
    throw new InputError(
      `${train.name} has ${train.size} rows, and had ${heldOut.of_rows} when some were held out, so those cannot be ` +
        'told from the training rows. Use the file as it was, or other data.',
    );
  }
  const trainedWith = models.findLast((model) => model.trainedWith)?.trainedWith;
  const rules = trainedWith ? rulesOf(trainedWith.data ?? {}) : DATA_RULES;
  const rows = (await holdOut(train, heldOut.size, heldOut.seed, rules)).heldOut;
  return { ...rows, name: `${train.name} (held-out rows)` };
}

/** Says so if the model learned from some of `rows`. Of weights that keep no record of their rows, only the file's name tells. */
export async function trainingRowsNotice(
  trainedWith: TrainedWith | undefined,
  rows: Dataset,
): Promise<string | undefined> {
  if (!trainedWith) return undefined;
  if (trainedWith.data?.case_hashes === undefined) {
    const name = fileNameOf(rows.name);
    const isSameName = fileNameOf(trainedWith.config.dataset_name) === name;
    return isSameName
      ? `This model was trained on a file called ${name}. Rows that it learned from flatter its scores.`
      : undefined;
  }
  const { count, isExact } = await countRecorded(trainedWith.data.case_hashes, rows);
  if (count === 0) return undefined;
  return `${isExact ? '' : 'At least '}${count} of these ${rows.size} rows are ones that this model was trained on, which flatters its scores.`;
}

const ROWS_COMPARED = 64;

async function startAlike(a: Dataset, b: Dataset): Promise<boolean> {
  if (a.size !== b.size) return false;
  const indices = Array.from({ length: Math.min(a.size, ROWS_COMPARED) }, (_, index) => index);
  const [these, those] = await Promise.all([a.rows(indices), b.rows(indices)]);
  return these.every(
    ({ problem, images }, index) => problem === those[index].problem && images?.[0] === those[index].images?.[0],
  );
}
