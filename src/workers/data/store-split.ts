/** From the files of one split to stored rows, a part at a time. */
import type { ByteSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { sum } from '../../base/statistics.ts';
import type { Row } from '../../data/dataset.ts';
import type { ImageAccess } from '../../data/images.ts';
import { MergedLabels } from '../../data/merged-labels.ts';
import { inspectFile, readRows } from '../../data/read.ts';
import { partialNotice } from '../../data/split-names.ts';
import type { BadRow, ColumnMapping, Inspection } from '../../data/types.ts';
import type { Database } from '../../storage/database.ts';
import { storeDataset, titleOf, type NewDataset, type StoredDataset } from '../../storage/datasets.ts';
import type { HubOrigin } from '../../storage/records.ts';
import { DataSummariser } from '../../tasks/tagged/data-summary.ts';
import type { DataAccess } from './protocol.ts';

/** Any more are only counted. */
const MOST_LISTED_BAD_ROWS = 1000;

export interface SplitFile {
  readonly size: number;
  /** May download it, though only once. */
  open(): Promise<ByteSource>;
}

/** A file, a file's shards, or one split of a Hub data set. */
export interface SplitSource {
  readonly name: string;
  readonly hub?: HubOrigin;
  readonly files: readonly SplitFile[];
  /** What raw DDXPlus's codes stand for. */
  readonly evidences?: SplitFile;
  /** See `DataKeys`. */
  readonly needsAnswers?: boolean;
  readonly prefersPrompt?: boolean;
  /** The image files that came with it. */
  readonly openImage?: ImageAccess['open'];
}

export interface ChosenColumns {
  /** Of the first file, under `mapping`. */
  readonly inspection: Inspection;
  /** Absent when the columns were recognised. */
  readonly mapping?: ColumnMapping;
}

/** Of its first file. */
export async function inspectSplit(
  { name, hub, files, evidences, needsAnswers, prefersPrompt, openImage: open }: SplitSource,
  mapping: ColumnMapping | undefined,
  { signal, onActivity }: Pick<DataAccess, 'signal' | 'onActivity'>,
): Promise<Inspection> {
  const onSurvey = (fraction: number): void => onActivity?.({ label: `checking ${titleOf(name, hub)}`, fraction });
  const options = {
    mapping,
    needsAnswers,
    prefersPrompt,
    evidences: await evidences?.open(),
    images: { open },
    signal,
    onSurvey,
  };
  return inspectFile(await files[0].open(), options);
}

/** Bad rows are left out, counted and listed. A table with no good row is refused. */
export function storeSplit(
  database: Database,
  { name, hub, files, evidences, needsAnswers, prefersPrompt, openImage: open }: SplitSource,
  { inspection, mapping }: ChosenColumns,
  { signal, onActivity }: Pick<DataAccess, 'signal' | 'onActivity'>,
): Promise<StoredDataset> {
  const label = `reading ${titleOf(name, hub)}`;
  const bytes = sum(files.map(({ size }) => size));
  const summariser = new DataSummariser();
  const labels = new MergedLabels();
  const notices = new Set([...(hub?.isPartial ? [partialNotice(name, hub.split)] : []), ...inspection.notices]);
  const badRows: BadRow[] = [];
  let badRowCount = 0;
  const onBadRow = (row: BadRow): void => {
    if (badRowCount++ < MOST_LISTED_BAD_ROWS) badRows.push(row);
  };

  async function* rows(keep: ImageAccess['keep']): AsyncGenerator<Row> {
    let [bytesRead, isEmpty] = [0, true];
    for (const file of files) {
      const options = {
        mapping,
        needsAnswers,
        prefersPrompt,
        signal,
        onBadRow,
        evidences: await evidences?.open(),
        images: { open, keep },
        onProgress: (share: number) => onActivity?.({ label, fraction: (bytesRead + share * file.size) / bytes }),
        onNotice: (text: string) => void notices.add(text),
      };
      for await (const row of readRows(await file.open(), options)) {
        signal?.throwIfAborted();
        summariser.add(row);
        labels.add(row);
        isEmpty = false;
        yield row;
      }
      bytesRead += file.size;
    }
    if (!isEmpty || badRowCount === 0) return;
    const [{ file, place, cause }] = badRows;
    throw new InputError(`${file}: none of its ${badRowCount} rows can be read. At ${place}: ${cause}`);
  }

  const describe: NewDataset['describe'] = () => ({
    summary: summariser.result(),
    description: inspection.description,
    notices: [labels.notice(titleOf(name, hub)) ?? [], ...notices].flat(),
    badRows,
    badRowCount,
    mapping: inspection.mapping,
    layout: mapping ? undefined : inspection.layout,
  });
  onActivity?.({ label, fraction: 0 });
  return storeDataset(database, { name, hub, rows, describe }, signal);
}
