import type { ReactElement } from 'react';
import { FileButton } from '../controls/Button.tsx';
import { AddDataButtons, ImportProgress, LibraryError } from '../data/AddData.tsx';
import { HubFields } from '../data/HubFields.tsx';
import { welcomeData } from '../data/importing.ts';
import { pickedFolder } from '../incoming/folders.ts';
import { receiveWeights } from '../incoming/route.ts';
import { useLibrary } from '../state/library.ts';
import { DatasetTable, ModelTable, TableList } from './Shelves.tsx';
import { StorageUse } from './StorageUse.tsx';
import { useHoldings, type Holdings } from './holdings.ts';
import { Inspector } from './inspector/Inspector.tsx';
import './library.css';

function Add(): ReactElement {
  const asksAlways = useLibrary((state) => state.asksAlways);
  return (
    <section className="form-section" aria-label="Add">
      <h2>Add</h2>
      <AddDataButtons onAdded={welcomeData} />
      <label className="check hint">
        <input
          type="checkbox"
          checked={asksAlways}
          onChange={({ target }) => useLibrary.setState({ asksAlways: target.checked })}
        />
        Let me choose the columns
      </label>
      <FileButton picks="folder" onPick={(files) => receiveWeights(pickedFolder(files))}>
        Add a model or an adapter
      </FileButton>
    </section>
  );
}

function Shelves({ holdings }: { readonly holdings: Holdings }): ReactElement {
  return (
    <div className="scrolling-cards">
      <section className="library-card">
        <h2>Data sets</h2>
        <DatasetTable holdings={holdings} />
      </section>
      {holdings.tables.length > 0 && (
        <section className="library-card">
          <h2>Tables to predict from</h2>
          <TableList holdings={holdings} />
        </section>
      )}
      <section className="library-card">
        <h2>Models</h2>
        <ModelTable holdings={holdings} />
      </section>
    </div>
  );
}

export function LibraryScreen(): ReactElement {
  const holdings = useHoldings();
  const inspected = useLibrary(({ datasets, inspectedId }) => datasets?.find(({ id }) => id === inspectedId));
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <div className="library-side">
          <Add />
          {holdings && <StorageUse holdings={holdings} />}
          <section className="form-section library-hub" aria-label="Hub">
            <h2>Hub</h2>
            <div>
              <HubFields />
            </div>
          </section>
        </div>
      </div>
      <div className="workspace library">
        <ImportProgress />
        <LibraryError />
        {inspected ? (
          <Inspector key={inspected.id} dataset={inspected} holdings={holdings} />
        ) : (
          holdings && <Shelves holdings={holdings} />
        )}
      </div>
    </div>
  );
}
