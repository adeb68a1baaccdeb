/** One import that the user watches: it sorts the files into splits, can ask about columns, and can be cancelled. */
import { blobSource, fileNameOf, type ByteSource } from '../../base/bytes.ts';
import { messageOf } from '../../base/errors.ts';
import { isEvidencesFile } from '../../data/ddxplus.ts';
import { mappingOf } from '../../data/keys.ts';
import { isNamedLikeAnswers } from '../../data/layouts.ts';
import { showsAnswers } from '../../data/read.ts';
import { splitOfName } from '../../data/split-names.ts';
import type { ColumnMapping, Inspection } from '../../data/types.ts';
import { dataNeeds, methodOf, needsAnswers, type TrainConfig } from '../../methods/registry.ts';
import type { Database } from '../../storage/database.ts';
import { listDatasets, titleOf, updateDataset } from '../../storage/datasets.ts';
import { withIncoming } from '../../storage/files.ts';
import { withDatabase } from '../database.ts';
import type { Activity } from '../protocol.ts';
import { throttled } from '../serve.ts';
import { hubSplit } from './hub-splits.ts';
import type {
  DroppedData,
  HubRequest,
  ImportListener,
  ImportOptions,
  ImportOutcome,
  ImportSource,
  StoredDataset,
} from './protocol.ts';
import { inspectSplit, storeSplit, type ChosenColumns, type SplitFile, type SplitSource } from './store-split.ts';

const SHARD_NUMBER = /-\d+-of-\d+(-\w+)?(?=\.)/;

const fileOf = (source: ByteSource): SplitFile => ({ size: source.size, open: () => Promise.resolve(source) });

/**
 * Finds the image that a table names. A table in a subfolder has that folder in its name, as `train-metadata.csv`. Failing a
 * file at the path, one whose path ends the same way will do, if there is only one: tables often hold another machine's paths.
 */
function imageFinder(table: string, images: ReadonlyMap<string, Blob>): SplitSource['openImage'] {
  const byName = new Map<string, string[]>();
  for (const path of images.keys()) byName.set(fileNameOf(path), [...(byName.get(fileNameOf(path)) ?? []), path]);
  return async (wanted) => {
    const path = wanted.replace(/^(\.\/)+/, '');
    const named = byName.get(fileNameOf(path)) ?? [];
    const ending = named.filter((each) => `/${each}`.endsWith(`/${path}`) || path.endsWith(`/${each}`));
    const beside = ending.filter(
      (each) => each !== path && table.startsWith(each.slice(0, -path.length).replaceAll('/', '-')),
    );
    const found = beside.at(0) ?? (images.has(path) ? path : [ending, named].find(({ length }) => length === 1)?.[0]);
    return found === undefined ? undefined : new Uint8Array(await images.get(found)!.arrayBuffer());
  };
}

/** Joins shards, and sets DDXPlus's codes aside. Training files come first, so that their columns are the ones asked about. */
async function droppedSplits(files: readonly File[], images?: ReadonlyMap<string, Blob>): Promise<SplitSource[]> {
  const sources = files.map((file) => blobSource(file.name, file));
  let evidences: ByteSource | undefined;
  for (const source of sources.length > 1 ? sources : []) {
    if (/\.json$/i.test(source.name) && (await isEvidencesFile(source))) evidences = source;
  }

  const tables: { name: string; shards: ByteSource[] }[] = [];
  for (const source of sources
    .filter((each) => each !== evidences)
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))) {
    const name = source.name.replace(SHARD_NUMBER, '');
    const last = tables.at(-1);
    const continues = name !== source.name && last?.name === name && last.shards.at(-1)?.name !== source.name;
    if (continues) last.shards.push(source);
    else tables.push({ name, shards: [source] });
  }
  const rank = ({ name }: { name: string }): number =>
    ['train', undefined, 'test', 'validation'].indexOf(splitOfName(name));
  return tables
    .sort((a, b) => rank(a) - rank(b))
    .map(({ name, shards }) => ({
      name: shards.length > 1 ? name : shards[0].name,
      files: shards.map(fileOf),
      evidences: evidences && fileOf(evidences),
      openImage: images && imageFinder(name, images),
    }));
}

/** `cases` for both `cases_train.csv` and `cases-test.jsonl`. */
function stemOf(name: string): string {
  return name.toLowerCase().replace(/\..*$|train(ing)?|test(ing)?|valid(ation|ate)?|e?val|dev|[^\p{L}\p{N}]/gu, '');
}

/**
 * Pairs each training file with the test file, or else the validation file, of the same stem. Two files that come
 * together need no common stem. A lone test file finds the training file that came before it, if they have a stem.
 */
function pairsOf(
  added: readonly StoredDataset[],
  earlier: readonly StoredDataset[],
): [train: StoredDataset, test: StoredDataset][] {
  const tests = ['test', 'validation'].flatMap((split) => added.filter(({ name }) => splitOfName(name) === split));
  const trains = added.filter((dataset) => !tests.includes(dataset));
  if (trains.length === 1 && tests.length === 1) return [[trains[0], tests[0]]];
  const waiting = earlier.filter(
    ({ name, hub, testId }) => !hub && testId === undefined && splitOfName(name) === 'train' && stemOf(name) !== '',
  );
  return (trains.length > 0 ? trains : waiting).flatMap((train) => {
    const test = tests.find(({ name }) => stemOf(name) === stemOf(train.name));
    return test ? [[train, test]] : [];
  });
}

const columnsOf = ({ columns }: Inspection): string => JSON.stringify(columns.map(({ path }) => path).sort());

export class Importer {
  private readonly cancelling = new AbortController();
  private readonly watch;
  private readonly errors: string[] = [];
  /** The user's choices by the columns that they were made for, so that a test file is not asked about again. */
  private readonly chosen = new Map<string, ColumnMapping>();
  /** Shows the file that is being asked about under another mapping. */
  preview?: (mapping: ColumnMapping) => Promise<Inspection>;

  constructor(
    private readonly listener: ImportListener,
    private readonly options: ImportOptions,
  ) {
    const onActivity = throttled<Activity>(
      (activity) => listener.onActivity(activity),
      ({ label }) => label,
    );
    this.watch = { signal: this.cancelling.signal, onActivity };
  }

  cancel(): void {
    this.cancelling.abort();
  }

  /** What was whole before a cancel or a failure stays. */
  run(source: ImportSource): Promise<ImportOutcome> {
    return withDatabase(async (database) => {
      const train = await ('files' in source ? this.addFiles(database, source) : this.addFromHub(database, source));
      return { train, errors: this.errors };
    });
  }

  private async addFiles(database: Database, { files, images }: DroppedData): Promise<StoredDataset | undefined> {
    if (files.length === 0)
      this.errors.push('The folder has no CSV, JSON Lines or Parquet file to say what its images are asked.');
    const earlier = await listDatasets(database);
    const added: StoredDataset[] = [];
    for (const table of await droppedSplits(files, images)) {
      const stored = await this.add(database, table);
      if (stored) added.push(stored);
    }
    const pairs = pairsOf(added, earlier);
    for (const [train, test] of pairs) await pair(database, train, test);
    return pairs.at(0)?.[0] ?? added.at(0);
  }

  private addFromHub(database: Database, request: HubRequest): Promise<StoredDataset | undefined> {
    return withIncoming(database, async (cache) => {
      const add = async (split: string): Promise<StoredDataset | undefined> => {
        const table = hubSplit(request, split, cache, { ...this.watch, hub: request.hub });
        const title = titleOf(table.name, table.hub);
        return (await listDatasets(database)).find((stored) => stored.title === title) ?? this.add(database, table);
      };
      const train = await add(request.trainSplit);
      const test = train && request.testSplit !== undefined ? await add(request.testSplit) : undefined;
      if (train && test) await pair(database, train, test);
      return train;
    });
  }

  private async add(database: Database, given: SplitSource): Promise<StoredDataset | undefined> {
    const { signal } = this.watch;
    const { config } = this.options;
    const needs = config && dataNeeds(config);
    const isNamed = config && (given.hub ? config.dataset_name : fileNameOf(config.dataset_name)) === given.name;
    // A file need have no answers. If it has some, a row without is a bad row, unless the config that names it needs none.
    const under = (inspection?: Inspection): SplitSource => ({
      ...given,
      prefersPrompt: needs?.prefersPrompt,
      needsAnswers: inspection !== undefined && showsAnswers(inspection) && (!isNamed || needs?.needsAnswers),
    });
    const inspect = async (mapping?: ColumnMapping): Promise<Inspection> => {
      const lenient = await inspectSplit(under(), mapping, this.watch);
      return under(lenient).needsAnswers ? inspectSplit(under(lenient), mapping, this.watch) : lenient;
    };
    try {
      const reading = signal.aborted ? undefined : await this.readingOf(under(), inspect, isNamed ? config : undefined);
      return reading && (await storeSplit(database, under(reading.inspection), reading, this.watch));
    } catch (error) {
      if (!signal.aborted) this.errors.push(messageOf(error));
      return undefined;
    }
  }

  /** What to ask about a file in which no answers were recognised, if another column might hold them. */
  private async doubtOf(
    table: SplitSource,
    plain: Inspection,
    mapping?: ColumnMapping,
  ): Promise<Inspection | undefined> {
    const guessed = await inspectSplit({ ...table, needsAnswers: true }, mapping, this.watch);
    const { problem = [], answers = [] } = guessed.mapping;
    if (problem.length === 0 || answers.length === 0) return undefined;
    const { config } = this.options;
    if (isNamedLikeAnswers(answers[0]) || (config && !methodOf(config).answersAreOptional)) return guessed;
    // As in TRL, the columns beside `prompt` are for the rewards.
    return plain.mapping.problem?.join() === 'prompt' ? undefined : plain;
  }

  private async readingOf(
    table: SplitSource,
    inspect: (mapping?: ColumnMapping) => Promise<Inspection>,
    naming: TrainConfig | undefined,
  ): Promise<ChosenColumns | undefined> {
    const plain = await inspect();
    let mapping = this.chosen.get(columnsOf(plain));
    if (!mapping) {
      mapping = naming && mappingOf(naming);
      const inspection = mapping ? await inspect(mapping) : plain;
      const isSettled = mapping?.answers ?? (naming && !needsAnswers(naming));
      const doubt =
        isSettled || inspection.mapping.answers?.length ? undefined : await this.doubtOf(table, inspection, mapping);
      this.preview = inspect;
      if (this.options.asksAlways || doubt || inspection.questions.length > 0) {
        const name = titleOf(table.name, table.hub);
        mapping = await this.listener.askMapping({ name, inspection: doubt ?? inspection });
      } else if (!mapping) {
        return { inspection };
      }
    }
    if (!mapping) return undefined;
    this.chosen.set(columnsOf(plain), mapping);
    return { mapping, inspection: await inspect(mapping) };
  }
}

async function pair(database: Database, train: StoredDataset, test: StoredDataset): Promise<void> {
  await updateDataset(database, train.id, { testId: test.id });
  if (train.meaning) await updateDataset(database, test.id, { meaning: train.meaning });
}
