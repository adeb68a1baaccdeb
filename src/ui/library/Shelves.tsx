/** The Library's lists. */
import type { ComponentProps, PropsWithChildren, ReactElement } from 'react';
import type { StoredTable } from '../../storage/tables.ts';
import type { HeldModel, StoredDataset } from '../../workers/data/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { RenameButton } from '../controls/RenameButton.tsx';
import { Table } from '../controls/Table.tsx';
import { readsLists, testOf } from '../data/train-data.ts';
import { counted, formatBytes, formatCount } from '../format.ts';
import { openInPlayground } from '../playground/open.ts';
import { useDraft } from '../state/draft.ts';
import { inspect, useLibrary } from '../state/library.ts';
import { DeleteButton, DeleteDataButton } from './DeleteButton.tsx';
import {
  deleteModel,
  deleteTable,
  dependentsOfModel,
  dependentsOfTable,
  renameData,
  runsOn,
  runsWith,
  type Holdings,
} from './holdings.ts';

function splitOf(dataset: StoredDataset, datasets: readonly StoredDataset[]): string {
  const test = testOf(dataset, datasets);
  if (test) return `Tested on ${test.hub?.split ?? test.title}`;
  const train = datasets.find(({ testId }) => testId === dataset.id);
  return train ? `Test split of ${train.hub?.split ?? train.title}` : 'Not paired';
}

function AnswersCell({ dataset }: { readonly dataset: StoredDataset }): ReactElement | string {
  const { hasLists, meaning, unanswered, rows } = dataset;
  const asks = useDraft(({ resolved }) => readsLists(resolved?.config));
  if (unanswered) return unanswered === rows ? 'None' : `None in ${counted(unanswered, 'row')}`;
  if (meaning) return meaning.dataset_answers_are === 'aliases' ? 'Names for one' : 'Several different';
  if (!hasLists) return 'One a row';
  return asks ? <span className="badge">lists: say what they mean</span> : 'Lists';
}

interface ShelfProps extends Pick<ComponentProps<typeof Table>, 'texts' | 'numbers'> {
  readonly title: string;
  /** Shown while there are no rows. Without it, the shelf is then left out. */
  readonly empty?: string;
  readonly children: readonly ReactElement[];
}

/** Its last columns are those of `LastCells`. */
function Shelf({ title, texts, numbers = [], empty, children: rows }: ShelfProps): ReactElement | null {
  if (rows.length === 0 && !empty) return null;
  const head = { texts, numbers: [...numbers, 'Used by', 'Size'], hasActions: true };
  return (
    <section className="card library-card">
      <h2>{title}</h2>
      {rows.length === 0 ? (
        <p className="library-empty">{empty}</p>
      ) : (
        <Table className="table library-table" label={title} {...head}>
          {rows}
        </Table>
      )}
    </section>
  );
}

/** Its children are the row's buttons. */
function LastCells({ runs, bytes, children }: PropsWithChildren<{ runs: number; bytes: number }>): ReactElement {
  return (
    <>
      <td className="number">{runs > 0 ? counted(runs, 'run') : '–'}</td>
      <td className="number">{formatBytes(bytes)}</td>
      <td className="library-actions">{children}</td>
    </>
  );
}

function renameButton(stored: StoredDataset | StoredTable): ReactElement {
  const { name } = stored;
  return <RenameButton label={`Rename ${name}`} name={name} onRename={(next) => renameData(stored, next)} />;
}

/** The button that had the focus went with the inspector. */
function focusIfLeft(button: HTMLButtonElement | null): void {
  if (!button || button.value !== String(useLibrary.getState().leftId)) return;
  button.focus();
  useLibrary.setState({ leftId: undefined });
}

function datasetRow(dataset: StoredDataset, holdings: Holdings): ReactElement {
  const { id, title, rows, badRowCount, bytes } = dataset;
  return (
    <tr key={id}>
      <th scope="row">
        <button
          ref={focusIfLeft}
          value={id}
          type="button"
          className="library-name"
          aria-label={`Inspect ${title}`}
          onClick={() => inspect(dataset)}
        >
          {title}
        </button>
      </th>
      <td>{splitOf(dataset, holdings.datasets)}</td>
      <td>
        <AnswersCell dataset={dataset} />
      </td>
      <td className="number">{formatCount(rows)}</td>
      <td className="number" data-warns={badRowCount > 0}>
        {formatCount(badRowCount)}
      </td>
      <LastCells runs={runsOn(dataset, holdings).length} bytes={bytes}>
        {!dataset.hub && renameButton(dataset)}
        <DeleteDataButton dataset={dataset} holdings={holdings} />
      </LastCells>
    </tr>
  );
}

function tableRow(table: StoredTable, holdings: Holdings): ReactElement {
  const dependents = dependentsOfTable(table, holdings);
  const effect = "This removes the browser's copy. Your own file is not touched.";
  return (
    <tr key={table.id}>
      <th scope="row">{table.name}</th>
      <LastCells runs={dependents.length} bytes={table.bytes}>
        {renameButton(table)}
        <DeleteButton name={table.name} effect={effect} dependents={dependents} onDelete={() => deleteTable(table)} />
      </LastCells>
    </tr>
  );
}

function kindOf({ kind, hasWeights, base, lacksBase }: HeldModel): string {
  if (lacksBase) return `Adapter for ${base}, which is not in this browser`;
  if (kind === 'adapter') return base ? `Adapter for ${base}` : 'Adapter';
  if (kind === 'model') return 'Added model';
  return hasWeights ? 'From the Hub' : 'From the Hub, without its weights';
}

function modelRow(model: HeldModel, holdings: Holdings): ReactElement {
  const { name, kind, files, bytes, hasWeights, lacksBase } = model;
  const back = kind === 'hub' ? 'It is downloaded again when it is next needed.' : 'Your own folder is not touched.';
  return (
    <tr key={name}>
      <th scope="row">{name}</th>
      <td data-warns={lacksBase}>{kindOf(model)}</td>
      <td className="number">{formatCount(files)}</td>
      <LastCells runs={runsWith(model, holdings).length} bytes={bytes}>
        {hasWeights && !lacksBase && (
          <Button icon="chat" label={`Try ${name} in the playground`} onClick={() => openInPlayground(name)} />
        )}
        <DeleteButton
          name={name}
          effect={`This frees ${formatBytes(bytes)}. ${back}`}
          dependents={dependentsOfModel(model, holdings)}
          onDelete={() => deleteModel(model)}
        />
      </LastCells>
    </tr>
  );
}

const NO_DATA =
  'No data yet. Drop a JSONL, JSON, CSV, TSV or Parquet file anywhere on the page, or name a data set on the Hub. ' +
  'Drop a training file and a test file together to pair them.';
const NO_MODELS =
  "No models yet but the starter, which comes with the app. Drop a model's or an adapter's folder, or train with a " +
  'Hub id: its download is kept here.';

export function Shelves({ holdings }: { readonly holdings: Holdings }): ReactElement {
  return (
    <div className="scrolling-cards">
      <Shelf title="Data sets" texts={['Name', 'Split', 'Answers']} numbers={['Rows', 'Bad rows']} empty={NO_DATA}>
        {holdings.datasets.map((dataset) => datasetRow(dataset, holdings))}
      </Shelf>
      <Shelf title="Tables to predict from" texts={['Name']}>
        {holdings.tables.map((table) => tableRow(table, holdings))}
      </Shelf>
      <Shelf title="Models" texts={['Name', 'Kind']} numbers={['Files']} empty={NO_MODELS}>
        {holdings.models.map((model) => modelRow(model, holdings))}
      </Shelf>
    </div>
  );
}
