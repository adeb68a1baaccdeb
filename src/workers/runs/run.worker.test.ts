/** The app's run worker, on Node: Dawn for its GPU, and IndexedDB and the network in memory. */
import './run.worker.ts';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { beforeEach, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { decoded, unzipped } from '../../base/testing.ts';
import { nodeCpu } from '../../cli/cpu.ts';
import { packagePath } from '../../cli/paths.ts';
import type { Bank, PrinciplesFile } from '../../methods/evo-pi/principles.ts';
import { releasedJson } from '../../runs/folder/testing.ts';
import { MIGRATIONS, openDatabase } from '../../storage/database.ts';
import type { StoredRun } from '../../storage/records.ts';
import { installEmptyStorage } from '../../storage/testing.ts';
import { evaluationsApi } from '../evaluations/api.ts';
import { serve } from '../serve.ts';
import { runsApi } from './api.ts';
import type { LoadedRun, Resume, RunUpdate, RunWorker } from './protocol.ts';

vi.mock('../serve.ts', async (original) => ({ ...(await original<object>()), serve: vi.fn() }));
vi.mock('../browser-gpu.ts', () => ({ browserGpu: () => nodeCpu() }));

const worker = vi.mocked(serve).mock.calls[0][0] as RunWorker;
const ORIGINS = { appUrl: 'https://studio.test/', hub: { endpoint: 'https://hub.test', token: '' } };
const SMALL = { num_generations: 4, per_device_train_batch_size: 8, eval_sample_size: 0, lora_r: 1, save_steps: 1 };

/** The folders of `public/` that the Hub's one model has been, by commit. The last is `main`. */
let commits: Map<string, string>;

function answer({ host, pathname }: URL): Response {
  const [, revision = 'main', file] = /^\/acme\/tiny\/resolve\/(\w+)\/(.+)/.exec(pathname) ?? [];
  const commit = revision === 'main' ? [...commits.keys()].at(-1)! : revision;
  const path = packagePath(host === 'hub.test' ? `public/${commits.get(commit)}/${file}` : `public${pathname}`);
  if (!existsSync(path)) return new Response(null, { status: 404, headers: { 'x-repo-commit': commit } });
  const bytes = readFileSync(path);
  const etag = createHash('sha256').update(bytes).digest('hex');
  return new Response(bytes, { headers: { 'x-repo-commit': commit, etag } });
}

beforeEach(() => {
  installEmptyStorage();
  commits = new Map([['a'.repeat(40), 'starter']]);
  vi.stubGlobal('isSecureContext', true);
  vi.stubGlobal('fetch', (url: string | URL) => Promise.resolve(answer(new URL(url))));
});

/** Trains until the run ends. */
async function train(
  request: Resume | (Record<string, unknown> & { preset: string }),
  onUpdate?: (update: RunUpdate) => void,
): Promise<LoadedRun & { updates: RunUpdate[] }> {
  const updates: RunUpdate[] = [];
  const { preset, ...values } = request as { preset?: string };
  const subject = preset
    ? { draft: { preset, edits: Object.entries(values).map(([key, value]) => ({ key, value })) } }
    : { resume: request as Resume };
  const hear = (update: RunUpdate): void => void (updates.push(update), onUpdate?.(update));
  const run = await worker.prepare({ ...subject, ...ORIGINS }, hear, () => Promise.resolve(false));
  await worker.train();
  expect(updates.at(-1)).toMatchObject({ type: 'ended', error: undefined });
  return { ...run, updates };
}

const lastStep = ({ updates }: { updates: RunUpdate[] }) => updates.findLast((update) => update.type === 'step');
const summaryOf = async (id: number) => (await runsApi.listRuns()).find((run) => run.id === id)!;

it('opens the database of version 0.1.0 whole, and goes on with its runs as they were set', async () => {
  type Dump = { version: number; stores: Record<string, [value: unknown, key?: unknown][]> };
  const { version, stores } = releasedJson<Dump>('database.json');
  const released = await openDatabase(MIGRATIONS.slice(0, version));
  for (const [store, records] of Object.entries(stores))
    for (const [value, key] of records) await released.put(store as 'parts', value as Blob, key as [number, number]);
  released.close();
  const [rosa, finished] = stores.runs.map(([run]) => run as StoredRun);

  expect(await runsApi.listRuns()).toMatchObject([
    { status: 'finished', step: 2, config: finished.config, checkpoints: [{ step: 2 }, { isFinal: true }] },
    { status: 'stopped', step: 9, config: rosa.config, checkpoints: [{ step: 9 }] },
  ]);
  expect(await evaluationsApi.listEvaluations()).toMatchObject([{ status: 'finished', done: 4 }]);

  // Its data has copies of its rows, which that version split one by one.
  await train({ id: finished.id, changes: { max_steps: 3 } });
  expect(await summaryOf(finished.id)).toMatchObject({ step: 3, config: { ...finished.config, max_steps: 3 } });
  expect((await runsApi.loadRun(finished.id)).heldOut.map(({ step }) => step)).toEqual([0, 2, 3]);
  expect(await runsApi.rolloutSteps(finished.id)).toEqual([1, 2, 3]);

  // That version kept a move of the dial in the checkpoint alone.
  const moved = await train({ id: rosa.id, changes: { max_steps: 10 } });
  expect(lastStep(moved)).toMatchObject({ step: 10, metrics: { 'rosa_weight/answer_3': expect.closeTo(0.6) } });
  expect((await summaryOf(rosa.id)).config).toMatchObject({
    ...rosa.config,
    max_steps: 10,
    rosa_weights: [0.2, 0.2, 0.6],
  });
});

it('saves a move of the dial while paused at a checkpoint, for a resume, a fork and an export', async () => {
  const changes = { rosa_weights: [1, 1, 2] };
  const steer = async (): Promise<void> => {
    worker.pause();
    await expect.poll(async () => (await summaryOf(1)).checkpoints, { timeout: 60_000 }).toHaveLength(1);
    expect(worker.adjust(changes).info.config).toMatchObject(changes);
    // A fork takes this config, and the tab may be closed without a Stop.
    await expect.poll(async () => (await summaryOf(1)).config, { timeout: 60_000 }).toMatchObject(changes);
  };
  let steering: Promise<void> | undefined;
  const { id } = await train({ preset: 'starter-rosa', ...SMALL, max_steps: 2 }, (update) => {
    if (update.type === 'step' && update.step === 1) steering = steer().finally(() => worker.stop());
  });
  await steering;

  const exported = await runsApi.checkpointZip({ id, format: 'adapter', ...ORIGINS }, () => undefined);
  const files = await unzipped(exported!.zip);
  expect(parse(decoded(files['config.yaml']))).toMatchObject(changes);
  expect(JSON.parse(decoded(files['rollout_studio.json']))).toMatchObject({ step: 1, config: changes });
  expect(lastStep(await train({ id }))).toMatchObject({ step: 2, metrics: { 'rosa_weight/answer_3': 0.5 } });
});

it('keeps a principle that was saved during a review, and asks for that review again after a stop', async () => {
  const text = 'Look at the edges.';
  const run = { preset: 'starter-evo-pi', ...SMALL, per_device_train_batch_size: 24, steps_per_generation: 1 } as const;
  let banks: readonly Bank[] = [];
  const { id } = await train({ ...run, max_steps: 4, evo_rounds: 2, evo_review: true }, (update) => {
    if (update.type === 'round') ({ banks } = update.files['principles.json'] as PrinciplesFile);
    if (update.type !== 'hold') return;
    worker.adjust({ evo_principles: { modality: banks[0].modality, principles: [...banks[0].principles, text] } });
    worker.stop();
  });

  const resumed = await train({ id }, (update) => update.type === 'hold' && worker.resume());
  const edited = { principles: expect.arrayContaining([expect.objectContaining({ text })]) };
  const events = resumed.updates.filter(({ type }) => ['hold', 'step', 'round'].includes(type));
  expect(resumed.settings?.evo_principles).toHaveProperty('banks.0', expect.objectContaining(edited));
  expect(events.slice(0, 2)).toMatchObject([{ type: 'hold', cause: 'question' }, { step: 3 }]);
  expect(events[2]).toHaveProperty(['files', 'principles.json', 'banks', 0], expect.objectContaining(edited));
});

it('resumes and forks a run on its own commit, once the branch has moved and a new run has followed it', async () => {
  const run = { preset: 'starter', ...SMALL, model_name_or_path: 'acme/tiny', max_steps: 0 } as const;
  const { id, info } = await train({ ...run, max_steps: 1 });
  commits.set('b'.repeat(40), 'starter/blank');
  await train(run);
  await train({ ...run, init_weights_from: `${info.name}/final` });
  await train({ id, changes: { max_steps: 2 } });
  const runs = await (await openDatabase()).getAll('runs');
  expect(runs.map(({ step, facts }) => `${step} ${facts.base_model_commit?.commit[0]}`)).toEqual(['2 a', '0 b', '0 a']);
});

it.each([
  ['adapter', 'rollout_studio.json', 'case_hashes', { preset: 'starter', ...SMALL, max_steps: 0 }],
  ['networks', 'table.json', 'training_rows', { preset: 'verifiable-rl', max_steps: 1 }],
] as const)("leaves the training rows' hashes with the run, and out of its %s", async (format, file, key, run) => {
  const { id, info } = await train(run);
  const hasHashes = async (exported: { zip: Blob } | undefined, path: string): Promise<boolean> =>
    decoded((await unzipped(exported!.zip))[path]).includes(key);
  const quiet = (): void => undefined;
  expect([
    await hasHashes(await runsApi.runZip(id, quiet), `${info.name}/final/${file}`),
    await hasHashes(await runsApi.checkpointZip({ id, format, ...ORIGINS }, quiet), file),
    await hasHashes(await worker.export(format, quiet), file),
  ]).toEqual([true, false, false]);
});
