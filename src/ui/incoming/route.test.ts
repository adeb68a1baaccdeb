import { until } from '../testing.ts';
import { beforeEach, describe, expect, it } from 'vitest';
import { textFile } from '../../base/bytes.ts';
import { openDatabase } from '../../storage/database.ts';
import { storeFolder } from '../../storage/files.ts';
import { addRun, changeRun } from '../../storage/runs.ts';
import { openStoredTable } from '../../storage/tables.ts';
import { openStoredSplit } from '../../workers/data/sources.ts';
import { useEvalForm } from '../evaluate/form.ts';
import { deleteModel, renameData } from '../library/holdings.ts';
import { usePlaygroundChoice } from '../playground/open.ts';
import { formConfig, useDraft } from '../state/draft.ts';
import { refreshLibrary, useLibrary } from '../state/library.ts';
import { goTo, useScreen } from '../state/screen.ts';
import { studio, useStudio } from '../state/studio.ts';
import { receiveFiles } from './route.ts';

const rows = (name: string, answer: string, topic = 'sum'): File =>
  new File([[1, 2, 3].map((n) => JSON.stringify({ prompt: `${topic} ${n}?`, answer })).join('\n')], name);
const json = (name: string, value: unknown): File => new File([JSON.stringify(value)], name);
const names = (): string[] => useLibrary.getState().datasets!.map(({ name }) => name);

beforeEach(async () => {
  useDraft.setState({ draft: { preset: 'starter-grpo', edits: [] }, resolved: undefined });
  useEvalForm.setState({ draft: undefined });
  useStudio.setState({ crash: undefined });
  goTo('train');
  await refreshLibrary();
});

/** Until their import has ended. */
function drop(...files: File[]): Promise<void> {
  return new Promise((resolve) => {
    const end = useLibrary.subscribe((now, before) => {
      if (before.importing && !now.importing) resolve(end());
    });
    receiveFiles(files);
  });
}

async function firstAnswer(name: string): Promise<string> {
  const [row] = await (await openStoredSplit(name, 'test', openDatabase))!.rows([0]);
  return row.answers[0];
}

async function addTrainedRun(): Promise<void> {
  const database = await openDatabase();
  const facts = { working_directory: '.', data_sha256: '', notices: [] };
  const config = (await formConfig())!;
  const { run, unlock } = await addRun(database, { title: 'a', config, facts, state: 'stopped' }, () => 'a');
  await changeRun(database, run.id, () => ({ trainedAt: 1 }));
  await unlock();
  await studio.call((api) => api.enqueue([{ id: 'b', name: 'b', title: 'b', config }]));
}

/** By the stored run, the queued one and the form. */
async function dataNamed(): Promise<unknown[]> {
  const [[run], queue] = await studio.call((api) => Promise.all([api.listRuns(), api.queue()]));
  return [run.config, queue.runs[0].config, await formConfig()].map((config) => config?.dataset_name);
}

describe('a file that is added again', () => {
  it('is stored once if it is the same', async () => {
    await drop(rows('mine.jsonl', 'a'));
    await drop(rows('mine.jsonl', 'a'));
    expect(names()).toEqual(['mine.jsonl']);
  });

  it('takes the name if it was corrected, and earlier runs keep the rows that they had', async () => {
    await drop(rows('mine.jsonl', 'a'));
    await addTrainedRun();
    await drop(rows('mine.jsonl', 'b'));
    expect([await firstAnswer('mine.jsonl'), await firstAnswer('mine (old).jsonl')]).toEqual(['b', 'a']);
    expect(await dataNamed()).toEqual(['mine (old).jsonl', 'mine (old).jsonl', 'mine.jsonl']);
  });

  it('takes over a pairing only if it is a correction', async () => {
    await drop(rows('train.jsonl', 'a'), rows('test.jsonl', 'b', 'quiz'));
    await drop(rows('test.jsonl', 'c', 'quiz'));
    expect(await firstAnswer('train.jsonl')).toBe('c');
    await drop(rows('train.jsonl', 'd', 'poem'));
    expect(await firstAnswer('train.jsonl')).toBe('d');
    expect(await formConfig()).toMatchObject({ dataset_name: 'train.jsonl', eval_dataset_name: null });
  });
});

it('renames a data set wherever it is named, but not to a name that is taken', async () => {
  await drop(rows('other.jsonl', 'z'));
  await drop(rows('mine.jsonl', 'a'));
  await addTrainedRun();
  const mine = useLibrary.getState().datasets![1];
  for (const name of ['other.jsonl', 'starter', 'a/b'])
    await expect(renameData(mine, name)).rejects.toThrow(/taken|slash/);
  await renameData(mine, 'sums');
  expect([await firstAnswer('sums'), ...(await dataNamed())]).toEqual(['a', 'sums', 'sums', 'sums']);
});

it('binds dropped data to the eval config that is open or comes with it, and leaves the Train form alone', async () => {
  const scored = (): unknown => useEvalForm.getState().draft?.json[0].dataset_name;
  await drop(json('eval.json', [{ dataset_name: '<data>' }, { name: 'm', model: 'starter' }]), rows('one.jsonl', 'a'));
  expect(scored()).toBe('one.jsonl');
  await drop(rows('two.jsonl', 'b'));
  expect([scored(), useScreen.getState()]).toEqual(['two.jsonl', 'evaluate']);
  expect((await formConfig())?.dataset_name).toBe('starter:animals');
});

describe("a table's slots", () => {
  const table = (last = 'yes'): File => new File([`age,pulse,ill\n30,60,no\n50,90,${last}\n`], 'heart.csv');
  const slots = [{ name: 'vitals', columns: ['age', 'pulse'], cost: 7 }];
  const taken = (): Promise<void> => until(async () => expect((await formConfig())?.vrl_slots).toEqual(slots));

  it.each(['heart_slots.json', 'HeartSlots.json', 'costs.json'])('are known in %s', async (name) => {
    receiveFiles([table(), json(name, slots)]);
    await taken();
    expect(useLibrary.getState().tables.map((each) => each.name)).toEqual(['heart.csv']);
  });

  it("are refused if they are another table's", async () => {
    receiveFiles([table(), json('heart.slots.json', slots)]);
    await taken();
    receiveFiles([json('liver.slots.json', [{ name: 'blood', columns: ['age', 'alt'] }])]);
    await until(() => expect(useStudio.getState().crash).toMatch(/liver.slots.json: .* heart.csv, .* no column alt\./));
    await taken();
  });

  it('go with a corrected table, which takes the name', async () => {
    for (const [index, last] of ['yes', 'YES'].entries()) {
      receiveFiles([table(last), json('heart.slots.json', slots)]);
      await until(() => expect(useLibrary.getState().tables).toHaveLength(index + 1));
    }
    await taken();
    const stored = await openStoredTable(await openDatabase(), 'heart.csv');
    expect(new TextDecoder().decode(await stored.read(0, stored.size))).toContain('YES');
  });
});

it('says that an adapter has lost its base, which the Playground forgets', async () => {
  const database = await openDatabase();
  await storeFolder(database, 'tiny', [textFile('config.json', '{}')]);
  const declared = { peft_type: 'LORA', base_model_name_or_path: 'tiny', r: 1, lora_alpha: 1 };
  await storeFolder(database, 'tuned', [textFile('adapter_config.json', JSON.stringify(declared))]);
  const [base, adapter] = await studio.call((api) => api.heldModels());
  usePlaygroundChoice.setState({ model: 'tuned', other: 'tiny' });
  await deleteModel(base);
  const [orphan] = await studio.call((api) => api.heldModels());
  expect([adapter.lacksBase, orphan.lacksBase]).toEqual([false, true]);
  expect(usePlaygroundChoice.getState()).toEqual({ model: 'tuned' });
});
