/** Data sets and their images in IndexedDB. A config names one by `dataset_name`, so a file's name is unique. */
import { InputError } from '../base/errors.ts';
import type { Dataset, Row } from '../data/dataset.ts';
import type { ImageAccess } from '../data/images.ts';
import { isList, isObject } from '../data/table.ts';
import type { FeatureCache } from '../model/vision/sight.ts';
import { NAMING_LOCK, setAside, storedName } from './data-names.ts';
import type { Database, Entry, Parts } from './database.ts';
import { deleteEntry, listEntries, writeEntry } from './entries.ts';
import type { DatasetDetails, DatasetReport, HubOrigin, StoredRow } from './records.ts';

/** Part of the stored format. A shuffled step reads one part for each of its prompts. */
const ROWS_PER_PART = 128;

export interface StoredDataset extends DatasetDetails {
  readonly id: number;
  /** What a config calls it: a file's name, or a Hub id. */
  readonly name: string;
  /** What the user is shown. It tells a Hub data set's splits apart. */
  readonly title: string;
  readonly rows: number;
}

/** Enough to read its rows. */
export type StoredRows = Pick<StoredDataset, 'id' | 'title' | 'rows' | 'images'>;

export interface NewDataset {
  readonly name: string;
  readonly hub?: HubOrigin;
  /** `keep` stores an image of theirs. */
  rows(keep: ImageAccess['keep']): AsyncIterable<Row>;
  /** Called after the last row. */
  describe(): DatasetReport & Pick<DatasetDetails, 'badRowCount' | 'mapping' | 'layout'>;
}

export function titleOf(name: string, hub: HubOrigin | undefined): string {
  if (!hub) return name;
  const parts = [hub.revision !== 'main' && hub.revision, !hub.isDefaultConfig && hub.config, hub.split];
  return `${name} (${parts.filter(Boolean).join(', ')})`;
}

function storedOf({ id, name, length, details }: Entry): StoredDataset {
  return { ...details!, id, name, title: titleOf(name, details!.hub), rows: length };
}

/** Oldest first. */
export async function listDatasets(database: Database): Promise<StoredDataset[]> {
  const datasets = (await listEntries(database, 'dataset')).map(storedOf);
  const ids = new Set<number | undefined>(datasets.map(({ id }) => id));
  return datasets.map((dataset) => (ids.has(dataset.testId) ? dataset : { ...dataset, testId: undefined }));
}

/** A copy, with `to` in place of each `from` at any depth. */
function replaced(value: unknown, from: unknown, to: unknown): unknown {
  if (isList(value)) return value.map((item) => replaced(item, from, to));
  if (!isObject(value)) return value === from ? to : value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replaced(item, from, to)]));
}

function packed({ columns, messages, ...row }: Row): StoredRow {
  const pack = (value: unknown): unknown => replaced(value, row.problem, undefined);
  return { ...row, ...(columns && { columns: pack(columns) }), ...(messages && { messages: pack(messages) }) };
}

function unpacked({ extra, columns, messages, ...stored }: StoredRow): Row {
  const { problem, answers } = stored;
  const unpack = (value: unknown): unknown => replaced(value, undefined, problem);
  const row = {
    ...stored,
    ...(!!columns && { columns: unpack(columns) }),
    ...(!!messages && { messages: unpack(messages) }),
  } as Row;
  if (!extra) return row;
  const mappedColumns = ['problem', 'answers'].filter((name) => !(name in extra));
  return { ...row, columns: { ...extra, problem, answers, ...extra }, mappedColumns };
}

async function write(database: Database, name: string, dataset: NewDataset): Promise<Entry> {
  let bytes = 0;
  let unanswered = 0;
  const weighed = (part: StoredRow[]): StoredRow[] => {
    bytes += JSON.stringify(part).length;
    return part;
  };
  const images = new Set<string>();
  async function* parts(entry: number): AsyncGenerator<StoredRow[]> {
    const keep = async (id: string, image: Uint8Array): Promise<void> => {
      if (images.has(id)) return;
      images.add(id);
      bytes += image.length;
      // A view would take the whole of its buffer with it.
      await database.put('images', { id, bytes: image.slice() }, [entry, id]);
    };
    let part: StoredRow[] = [];
    for await (const row of dataset.rows(keep)) {
      if (part.length === ROWS_PER_PART) {
        yield weighed(part);
        part = [];
      }
      part.push(packed(row));
      if (row.answers.length === 0) unanswered++;
    }
    if (part.length === 0) throw new InputError(`${dataset.name}: the file has no rows.`);
    yield weighed(part);
  }
  async function finish(id: number): Promise<DatasetDetails> {
    const { badRowCount, mapping, layout, ...report } = dataset.describe();
    await database.put('datasetReports', report, id);
    const hasLists = report.summary.listExamples.length > 0;
    return {
      bytes,
      badRowCount,
      hasLists,
      mapping,
      layout,
      hub: dataset.hub,
      ...(unanswered > 0 && { unanswered }),
      ...(images.size > 0 && { images: images.size }),
    };
  }
  return writeEntry(database, { kind: 'dataset', name, parts, finish });
}

async function partOf(database: Database, { id }: Entry, position: number): Promise<Parts['dataset']> {
  return (await database.get('parts', [id, position])) as Parts['dataset'];
}

async function haveSameRows(database: Database, one: Entry, other: Entry): Promise<boolean> {
  const outline = ({ length, details }: Entry): string =>
    JSON.stringify([length, details?.bytes, details?.mapping, details?.badRowCount]);
  if (outline(one) !== outline(other)) return false;
  for (let position = 0; position * ROWS_PER_PART < one.length; position++) {
    const [mine, theirs] = [await partOf(database, one, position), await partOf(database, other, position)];
    if (JSON.stringify(mine) !== JSON.stringify(theirs)) return false;
  }
  return true;
}

/** A correction, which has some of the same first prompts, also takes over the old rows' pairing and what was said of them. */
async function takeOver(database: Database, added: Entry, old: Entry): Promise<void> {
  const prompts = new Set((await partOf(database, old, 0)).map(({ problem }) => problem));
  const isCorrection = (await partOf(database, added, 0)).some(({ problem }) => prompts.has(problem));
  const name = await setAside(database, old);
  const { meaning, testId } = isCorrection ? old.details! : { meaning: undefined, testId: undefined };
  await updateDataset(database, added.id, { meaning, testId, replaces: { name, isCorrection } });
  const datasets = await listDatasets(database);
  for (const { id, name: own, testId: tested } of isCorrection ? datasets : []) {
    const isSetAside = datasets.some(({ replaces }) => replaces?.name === own);
    if (tested === old.id && !isSetAside) await updateDataset(database, id, { testId: added.id });
  }
}

/** A Hub split that is already stored is not read again, and a file that is added again is not kept twice. */
export function storeDataset(database: Database, dataset: NewDataset, signal?: AbortSignal): Promise<StoredDataset> {
  return navigator.locks.request(NAMING_LOCK, { signal }, async () => {
    const name = dataset.hub ? dataset.name : storedName(dataset.name);
    const title = titleOf(name, dataset.hub);
    const old = (await listEntries(database, 'dataset')).findLast((entry) => storedOf(entry).title === title);
    if (old && dataset.hub) return storedOf(old);
    const added = await write(database, name, dataset);
    const isKnown = old && (await haveSameRows(database, added, old));
    if (old) await (isKnown ? deleteEntry(database, added.id) : takeOver(database, added, old));
    return (await listDatasets(database)).find(({ id }) => id === (isKnown ? old : added).id)!;
  });
}

/** Does nothing if the data set was deleted. */
export async function updateDataset(
  database: Database,
  id: number,
  changes: Pick<DatasetDetails, 'meaning' | 'testId' | 'replaces'>,
): Promise<void> {
  const transaction = database.transaction('entries', 'readwrite');
  const entry = await transaction.store.get(id);
  if (entry?.details) await transaction.store.put({ ...entry, details: { ...entry.details, ...changes } });
  await transaction.done;
}

export function openDataset(database: Database, { id, title, rows, images }: StoredRows): Dataset {
  const deleted = (): InputError => new InputError(`${title}: the data set was deleted while it was in use.`);
  const image = async (imageId: string): Promise<Uint8Array> => {
    const stored = await database.get('images', [id, imageId]);
    if (!stored) throw deleted();
    return stored.bytes;
  };
  return {
    name: title,
    size: rows,
    ...(images && { image }),
    async rows(indices) {
      const positionOf = (index: number): number => Math.floor(index / ROWS_PER_PART);
      const { store } = database.transaction('parts');
      const read = async (position: number): Promise<[number, Parts['dataset']]> => {
        const part = await store.get([id, position]);
        if (!part) throw deleted();
        return [position, part as Parts['dataset']];
      };
      const parts = new Map(await Promise.all([...new Set(indices.map(positionOf))].map(read)));
      return indices.map((index) => unpacked(parts.get(positionOf(index))![index % ROWS_PER_PART]));
    },
  };
}

/** By its SHA-256, from whichever data set has it. */
export async function findImage(database: Database, id: string): Promise<Uint8Array | undefined> {
  return (await database.getFromIndex('images', 'id', id))?.bytes;
}

/** What encoders have made of the data sets' images. */
export function featureCache(open: () => Promise<Database>): FeatureCache {
  return {
    get: async (image, encoder) => (await open()).get('imageFeatures', [image, encoder]),
    async put(image, encoder, features) {
      const database = await open();
      // Features go with the last data set that has their image, so those of any other would never go.
      if (await database.getKeyFromIndex('images', 'id', image))
        await database.put('imageFeatures', features, [image, encoder]);
    },
  };
}
