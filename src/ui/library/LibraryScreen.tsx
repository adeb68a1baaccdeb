import type { ReactElement } from 'react';
import { FileButton } from '../controls/Button.tsx';
import { Check } from '../controls/Fields.tsx';
import { AddDataButtons, ImportProgress, LibraryError } from '../data/AddData.tsx';
import { HubFields } from '../data/HubFields.tsx';
import { welcomeData } from '../data/importing.ts';
import { pickedFolder } from '../incoming/folders.ts';
import { receiveWeights } from '../incoming/route.ts';
import { useLibrary } from '../state/library.ts';
import { Shelves } from './Shelves.tsx';
import { StorageUse } from './StorageUse.tsx';
import { useHoldings } from './holdings.ts';
import { Inspector } from './inspector/Inspector.tsx';
import './library.css';

function Add(): ReactElement {
  const asksAlways = useLibrary((state) => state.asksAlways);
  return (
    <section className="form-section" aria-label="Add">
      <h2>Add</h2>
      <AddDataButtons onAdded={welcomeData} />
      <Check className="hint" checked={asksAlways} onChange={(on) => useLibrary.setState({ asksAlways: on })}>
        Let me choose the columns
      </Check>
      <FileButton picks="folder" onPick={(files) => receiveWeights(pickedFolder(files))}>
        Add a model or an adapter
      </FileButton>
    </section>
  );
}

export function LibraryScreen(): ReactElement {
  const holdings = useHoldings();
  const inspected = useLibrary(({ datasets, inspectedId }) => datasets?.find(({ id }) => id === inspectedId));
  return (
    <div className="screen screen-split">
      <div className="sidebar">
        <div className="side-form library-side">
          <Add />
          {holdings && <StorageUse holdings={holdings} />}
          <section className="form-section library-hub" aria-label="Hub">
            <h2>Hub</h2>
            <div className="stack">
              <HubFields />
            </div>
          </section>
        </div>
      </div>
      <div className="workspace">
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
