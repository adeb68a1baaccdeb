import { expect, it } from 'vitest';
import { dataIn, sortIncoming, type Incoming } from './sort.ts';

const file = (name: string, text: BlobPart = ''): File => new File([text], name);

function folder(name: string, ...paths: string[]) {
  return { name, files: new Map(paths.map((path) => [path, file(path.split('/').at(-1)!, '{}')])) };
}

function names(incoming: Incoming): Record<string, string[]> {
  const kinds = Object.entries(incoming) as [string, { name: string }[]][];
  return Object.fromEntries(
    kinds.filter(([, found]) => found.length > 0).map(([kind, found]) => [kind, found.map(({ name }) => name)]),
  );
}

function ownNames({ own }: Incoming): Record<string, string[]> {
  return Object.fromEntries([...own].map(([panel, found]) => [panel.file!.what, found.map(({ name }) => name)]));
}

const EVAL = '[{"dataset_name": "starter", "hash_key": "problem"}, {"model": "x", "check_fn": "confidence_verifier"}]';

it.each([
  ['cases.CSV', '', 'data'],
  ['cases.json', '[{"question": "Which model?", "answer": "a", "model": "x", "dataset_name": "y"}]', 'data'],
  ['notes.txt', 'anything', 'data'],
  ['eval.json', EVAL, 'evalConfigs'],
  ['config.json', EVAL, 'evalConfigs'],
  ['eval.json', Buffer.from(`\uFEFF${EVAL}`, 'utf16le'), 'evalConfigs'],
  ['rlcr.yml', '', 'trainingConfigs'],
  ['rlcr.json', '{"model_name_or_path": "starter"}', 'trainingConfigs'],
  ['rlcr.txt', 'seed: 1\nreward_funcs: [format]\n', 'trainingConfigs'],
  ['brief.mjs', '', 'rewards'],
  ['run-1.zip', '', 'runs'],
])('tells what %s is (%#)', async (name, text, kind) => {
  expect(names(await sortIncoming([file(name, text)]))).toEqual({ [kind]: [name] });
});

it("gathers a model's loose files, and leaves the data that came with them", async () => {
  const loose = ['config.json', 'model.safetensors', 'tokenizer.json', 'metrics.jsonl'];
  const incoming = await sortIncoming([...loose, 'cases.jsonl'].map((name) => file(name)));
  expect([...incoming.models[0].files.keys()]).toEqual(loose);
  expect(names(incoming)).toEqual({ models: ['dropped-model'], data: ['cases.jsonl'] });
});

it('tells a run, a model and a folder of splits apart', async () => {
  const incoming = await sortIncoming(
    [],
    [
      folder('run', 'config.yaml', 'final/adapter_config.json'),
      folder('adapter', 'adapter_config.json', 'adapter_model.safetensors'),
      folder('clinic', 'README.md', 'dataset_dict.json', 'train/0.parquet', 'test/0.parquet'),
    ],
  );
  expect(names(incoming)).toEqual({ runs: ['run'], models: ['adapter'], data: ['train-0.parquet', 'test-0.parquet'] });
});

it('refuses a folder with nothing of use, and two configs at once', async () => {
  await expect(sortIncoming([], [folder('notes', 'a.md')])).rejects.toThrow('notes: the folder holds no model');
  await expect(sortIncoming([], [folder('photos', 'cat.png')])).rejects.toThrow('photos: there are images, but no CSV');
  await expect(sortIncoming([file('a.yaml'), file('b.yaml')])).rejects.toThrow('a.yaml and b.yaml: drop one');
});

it('goes by what a file holds, when its name speaks of principles', async () => {
  const data = new File(['[{"question": "Why?", "answer": "So."}]'], 'accounting_principles.json');
  const bank = new File(['["Look twice."]'], 'my-principles.json');
  const incoming = await sortIncoming([data, bank]);
  expect(incoming.data.map(({ name }) => name)).toEqual([data.name]);
  expect(ownNames(incoming)).toEqual({ 'file of principles': [bank.name] });
});

it("hands a method's own files to its panel, and keeps them out of a folder of data", async () => {
  const responses = file('marked.jsonl', '{"question": "q", "reference": "a", "responses": [{"correct": true}]}');
  const slots = file('ward.slots.json', '[{"name": "blood", "columns": ["chol"]}]');
  expect(ownNames(await sortIncoming([responses, slots]))).toEqual({
    'file of labelled responses': ['marked.jsonl'],
    'slots file': ['ward.slots.json'],
  });
  await expect(sortIncoming([responses, responses])).rejects.toThrow('drop one file of labelled responses at a time');
  const { files } = await dataIn(folder('scans', 'rows.csv', 'principles.json'));
  expect(files.map(({ name }) => name)).toEqual(['rows.csv']);
});
