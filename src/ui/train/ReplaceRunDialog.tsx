import type { ReactElement } from 'react';
import { formatsOf } from '../../methods/registry.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { exportRun, startRun, useRun } from '../state/run.ts';

export function ReplaceRunDialog({ onClose }: { readonly onClose: () => void }): ReactElement {
  const format = useRun(({ run }) => run && formatsOf(run.info.config)[0]) ?? 'merged';
  const train = async (exportFirst: boolean): Promise<void> => {
    onClose();
    if (!exportFirst || (await exportRun(format))) await startRun();
  };
  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button onClick={() => void train(false)}>Discard and train</Button>
      <Button look="primary" icon="download" onClick={() => void train(true)}>
        Export, then train
      </Button>
    </>
  );
  return (
    <Dialog title="The last run's weights could not be saved" buttons={buttons} onClose={onClose}>
      <p>They are only in this tab's memory, and a new run takes their place.</p>
    </Dialog>
  );
}
