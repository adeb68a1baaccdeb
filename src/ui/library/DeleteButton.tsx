import type { ReactElement } from 'react';
import type { StoredDataset } from '../../workers/data/protocol.ts';
import { ConfirmDelete } from '../controls/Dialog.tsx';
import { Notice } from '../controls/Notice.tsx';
import { counted } from '../format.ts';
import { reportLibraryError } from '../state/library.ts';
import { deleteDataset, dependentsOfData, type Dependent, type Holdings } from './holdings.ts';

interface DeleteButtonProps {
  readonly name: string;
  /** What goes, and how to get it back. */
  readonly effect: string;
  readonly dependents: readonly Dependent[];
  readonly onDelete: () => Promise<void>;
}

export function DeleteButton({ name, effect, dependents, onDelete }: DeleteButtonProps): ReactElement {
  return (
    <ConfirmDelete
      name={name}
      isNeeded={dependents.length > 0}
      isBusy={dependents.some(({ isBusy }) => isBusy)}
      onDelete={() => void onDelete().catch(reportLibraryError)}
    >
      <p>{effect}</p>
      {dependents.length > 0 && <Notice tone="warning">{dependents.map(({ text }) => text).join('\n')}</Notice>}
    </ConfirmDelete>
  );
}

export function DeleteDataButton({
  dataset,
  holdings,
}: {
  readonly dataset: StoredDataset;
  readonly holdings: Holdings;
}): ReactElement {
  const back = dataset.hub
    ? 'They can be fetched from the Hub again, which may have changed them.'
    : 'Your own file is not touched.';
  return (
    <DeleteButton
      name={dataset.title}
      effect={`This removes the browser's copy of its ${counted(dataset.rows, 'row')}. ${back}`}
      dependents={dependentsOfData(dataset, holdings)}
      onDelete={() => deleteDataset(dataset)}
    />
  );
}
