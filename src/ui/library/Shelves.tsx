/** The Library's lists. */
import type { ReactElement } from 'react';
import type { HeldModel, StoredDataset } from '../../workers/data/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { TableHead } from '../controls/TableHead.tsx';
import { testOf } from '../data/train-data.ts';
import { counted, formatBytes, formatCount } from '../format.ts';
import { openInPlayground } from '../playground/open.ts';
import { inspect } from '../state/library.ts';
import { DeleteButton, DeleteDataButton } from './DeleteButton.tsx';
import {
  deleteModel,
  deleteTable,
  dependentsOfModel,
  dependentsOfTable,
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

function listsOf({ hasLists, meaning }: StoredDataset): ReactElement | string {
  if (meaning) return meaning.dataset_answers_are === 'aliases' ? 'Names for one' : 'Several different';
  return hasLists ? <span className="badge">lists: say what they mean</span> : 'One a row';
}

function DatasetTable({ holdings }: { readonly holdings: Holdings }): ReactElement {
  const { datasets } = holdings;
  if (datasets.length === 0) {
    return (
      <p className="library-empty">
        No data yet. Drop a JSONL, JSON, CSV, TSV or Parquet file anywhere on the page, or name a data set on the Hub.
        Drop a training file and a test file together to pair them.
      </p>
    );
  }
  return (
    <table className="table library-table" aria-label="Data sets">
      <TableHead texts={['Name', 'Split', 'Answers']} numbers={['Rows', 'Bad rows', 'Used by', 'Size']} hasActions />
      <tbody>
        {datasets.map((dataset) => {
          const { id, title, rows, badRowCount, bytes } = dataset;
          const runs = runsOn(dataset, holdings).length;
          return (
            <tr key={id}>
              <th scope="row">
                <button
                  type="button"
                  className="library-name"
                  aria-label={`Inspect ${title}`}
                  onClick={() => inspect(dataset)}
                >
                  {title}
                </button>
              </th>
              <td>{splitOf(dataset, datasets)}</td>
              <td>{listsOf(dataset)}</td>
              <td className="number">{formatCount(rows)}</td>
              <td className="number" data-warns={badRowCount > 0}>
                {formatCount(badRowCount)}
              </td>
              <td className="number">{runs > 0 ? counted(runs, 'run') : '–'}</td>
              <td className="number">{formatBytes(bytes)}</td>
              <td className="library-actions">
                <DeleteDataButton dataset={dataset} holdings={holdings} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function TableList({ holdings }: { readonly holdings: Holdings }): ReactElement {
  return (
    <table className="table library-table" aria-label="Tables">
      <TableHead texts={['Name']} numbers={['Used by', 'Size']} hasActions />
      <tbody>
        {holdings.tables.map((table) => {
          const dependents = dependentsOfTable(table, holdings);
          return (
            <tr key={table.id}>
              <th scope="row">{table.name}</th>
              <td className="number">{dependents.length > 0 ? counted(dependents.length, 'run') : '–'}</td>
              <td className="number">{formatBytes(table.bytes)}</td>
              <td className="library-actions">
                <DeleteButton
                  name={table.name}
                  effect="This removes the browser's copy. Your own file is not touched."
                  dependents={dependents}
                  onDelete={() => deleteTable(table)}
                />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function kindOf({ kind, hasWeights, base }: HeldModel): string {
  if (kind === 'adapter') return base ? `Adapter for ${base}` : 'Adapter';
  if (kind === 'model') return 'Added model';
  return hasWeights ? 'From the Hub' : 'From the Hub, without its weights';
}

function ModelTable({ holdings }: { readonly holdings: Holdings }): ReactElement {
  if (holdings.models.length === 0) {
    return (
      <p className="library-empty">
        No models yet but the starter, which comes with the app. Drop a model's or an adapter's folder, or train with a
        Hub id: its download is kept here.
      </p>
    );
  }
  return (
    <table className="table library-table" aria-label="Models">
      <TableHead texts={['Name', 'Kind']} numbers={['Files', 'Used by', 'Size']} hasActions />
      <tbody>
        {holdings.models.map((model) => {
          const { name, kind, files, bytes, hasWeights } = model;
          const runs = runsWith(model, holdings).length;
          const back =
            kind === 'hub' ? 'It is downloaded again when it is next needed.' : 'Your own folder is not touched.';
          return (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>{kindOf(model)}</td>
              <td className="number">{formatCount(files)}</td>
              <td className="number">{runs > 0 ? counted(runs, 'run') : '–'}</td>
              <td className="number">{formatBytes(bytes)}</td>
              <td className="library-actions">
                {hasWeights && (
                  <Button
                    look="quiet"
                    icon="chat"
                    label={`Try ${name} in the playground`}
                    onClick={() => openInPlayground(name)}
                  />
                )}
                <DeleteButton
                  name={name}
                  effect={`This frees ${formatBytes(bytes)}. ${back}`}
                  dependents={dependentsOfModel(model, holdings)}
                  onDelete={() => deleteModel(model)}
                />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

export function Shelves({ holdings }: { readonly holdings: Holdings }): ReactElement {
  return (
    <div className="scrolling-cards">
      <section className="card library-card">
        <h2>Data sets</h2>
        <DatasetTable holdings={holdings} />
      </section>
      {holdings.tables.length > 0 && (
        <section className="card library-card">
          <h2>Tables to predict from</h2>
          <TableList holdings={holdings} />
        </section>
      )}
      <section className="card library-card">
        <h2>Models</h2>
        <ModelTable holdings={holdings} />
      </section>
    </div>
  );
}
