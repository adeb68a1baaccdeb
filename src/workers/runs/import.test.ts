import { readFileSync } from 'node:fs';
import { beforeEach, expect, it } from 'vitest';
import { unzipped, zipped } from '../../base/testing.ts';
import { packagePath } from '../../cli/paths.ts';
import { openDatabase, type Database } from '../../storage/database.ts';
import { listRuns } from '../../storage/runs.ts';
import { installEmptyStorage } from '../../storage/testing.ts';
import { runZip } from './downloads.ts';
import { importFiles } from './import.ts';

const RUN = await unzipped(readFileSync(packagePath('e2e/fixtures/starter-run.zip')));
const WEIGHTS = 'starter-run/final/adapter_model.safetensors';

let database: Database;
beforeEach(async () => {
  installEmptyStorage();
  database = await openDatabase();
});

const importZip = (zip: Uint8Array): Promise<unknown> =>
  importFiles(database, new File([new Uint8Array(zip)], 'run.zip'), () => undefined);
const changed = (files: Record<string, Uint8Array | string>): Promise<Uint8Array> => zipped({ ...RUN, ...files });

function lyingHeader(): Uint8Array {
  const bytes = Buffer.from(RUN[WEIGHTS]);
  bytes.writeBigUInt64LE(2n ** 40n);
  return bytes;
}

/** A zip whose directory claims that its last file, of 8 MiB, has 100 bytes. */
async function understated(): Promise<Uint8Array> {
  const zip = Buffer.from(await changed({ 'starter-run/final/extra.bin': new Uint8Array(2 ** 23) }));
  zip.writeUInt32LE(100, zip.lastIndexOf('PK\x01\x02') + 24);
  return zip;
}

async function oneBitOff(): Promise<Uint8Array> {
  const zip = Buffer.from(await zipped(RUN, 0));
  zip[zip.indexOf(RUN[WEIGHTS]) + RUN[WEIGHTS].length - 4] ^= 1;
  return zip;
}

it('gives each import a folder of its own, and names what it left out', async () => {
  await importZip(await changed({}));
  const extra = { 'starter-run/notes.txt': 'x', '__MACOSX/starter-run/._run.json': 'x' };
  expect(await importZip(await changed(extra))).toMatchObject({ leftOut: ['notes.txt'] });
  expect((await listRuns(database)).map(({ folder, step }) => [folder, step])).toEqual([
    ['starter-run', 6],
    ['starter-run-2', 6],
  ]);
});

it.each<[string, () => Promise<Uint8Array>, RegExp]>([
  ['a bomb', () => changed({ 'starter-run/rollouts.jsonl': new Uint8Array(2 ** 27) }), /over 100 times its size/],
  ['a file that is larger than it claims', understated, /run\.zip, starter-run\/final\/extra\.bin: /],
  ['a wrong checksum', oneBitOff, /adapter_model\.safetensors: the zip is cut short or damaged/],
  ['a path that leads out', () => changed({ '../x': 'x' }), /leads out of the zip/],
  ['a header that lies', () => changed({ [WEIGHTS]: lyingHeader() }), /final\/adapter_model\.safetensors: /],
  [
    'a broken log',
    () => changed({ 'starter-run/metrics.jsonl': '{"step":0}\noops\n{"step":2}\n' }),
    /metrics\.jsonl, line 2/,
  ],
  ['a newer format', () => changed({ 'starter-run/run.json': '{"format_version":999}' }), /a newer Rollout Studio/],
  ['no run', () => zipped({ 'a.txt': 'x' }), /neither a run/],
])('refuses %s, and stores nothing', async (_, zip, message) => {
  await expect(importZip(await zip())).rejects.toThrow(message);
  for (const store of database.objectStoreNames) expect(await database.count(store), store).toBe(0);
});

it('keeps the run of a method that a program added, and its own keys in the zip', async () => {
  const text = (path: string): string => new TextDecoder().decode(RUN[`starter-run/${path}`]);
  const config = `${text('config.yaml').replace(/^method: .*\n/m, '')}method: toy\ntoy_bonus: 3\n`;
  const saved = JSON.parse(text('final/rollout_studio.json'));
  const trainedWith = JSON.stringify({ ...saved, config: { ...saved.config, method: 'toy' } });
  await importZip(
    await changed({ 'starter-run/config.yaml': config, 'starter-run/final/rollout_studio.json': trainedWith }),
  );
  const [{ id }] = await listRuns(database);
  const { zip } = await runZip(database, id, () => undefined);
  const copy = await unzipped(new Uint8Array(await zip.arrayBuffer()));
  expect(new TextDecoder().decode(copy['starter-run/config.yaml'])).toMatch(/^method: toy$[^]*^toy_bonus: 3$/m);
});
