import type { ReactElement } from 'react';
import { Button, FileButton } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ActivityBar } from '../controls/Progress.tsx';
import { pickedFolder } from '../incoming/folders.ts';
import { dataIn } from '../incoming/sort.ts';
import { reportLibraryError, useLibrary } from '../state/library.ts';
import { askForHubData, cancelImport, DATA_EXTENSIONS, importData, type OnAdded } from './importing.ts';
import './data.css';

export function ImportProgress(): ReactElement {
  const importing = useLibrary((state) => state.importing);
  return <ActivityBar activity={importing} stopLabel="Cancel the import" onStop={cancelImport} />;
}

export function LibraryError(): ReactElement | undefined {
  const error = useLibrary((state) => state.error);
  if (!error) return undefined;
  return (
    <Notice tone="error" onDismiss={() => useLibrary.setState({ error: undefined })}>
      {error}
    </Notice>
  );
}

export function AddDataButtons({ onAdded }: { readonly onAdded: OnAdded }): ReactElement {
  const addFolder = async (files: File[]): Promise<void> => importData(await dataIn(pickedFolder(files)), onAdded);
  return (
    <div className="data-buttons">
      <FileButton picks={DATA_EXTENSIONS} onPick={(files) => importData({ files }, onAdded)}>
        Add data files
      </FileButton>
      <FileButton picks="folder" onPick={(files) => void addFolder(files).catch(reportLibraryError)}>
        Image folder
      </FileButton>
      <Button icon="download" onClick={() => askForHubData({ onAdded })}>
        Hub data set
      </Button>
    </div>
  );
}

/** The buttons, which give way to the import's progress, and what went wrong. */
export function AddData({ onAdded }: { readonly onAdded: OnAdded }): ReactElement {
  const isImporting = useLibrary((state) => state.importing !== undefined);
  return (
    <>
      {isImporting ? <ImportProgress /> : <AddDataButtons onAdded={onAdded} />}
      <LibraryError />
    </>
  );
}
