/** A trained model at work: it asks about one case, or scores a file. */
import { proxy } from 'comlink';
import { useEffect, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import type { ModelSummary } from '../../methods/verifiable-rl/types.ts';
import type { Connection } from '../../workers/connect.ts';
import type { Activity } from '../../workers/protocol.ts';
import { connectTableModel } from '../../workers/tables/connect.ts';
import type { TableModelWorker } from '../../workers/tables/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Segments } from '../controls/Segments.tsx';
import { capitalised, formatPercent } from '../format.ts';
import { origins } from '../state/settings.ts';
import { useTableDialogs, type ModelInUse } from './dialogs.ts';
import { Interview } from './Interview.tsx';
import { ScoreFile } from './ScoreFile.tsx';

export interface OpenModel {
  readonly worker: Connection<TableModelWorker>;
  readonly summary: ModelSummary;
  /** What to show while a call is under way. */
  readonly doing: string;
}

const MODES = [
  { value: 'ask', label: 'One case' },
  { value: 'score', label: 'Score a file' },
] as const;

function useOpenModel(model: ModelInUse['model']): { opened?: OpenModel; error?: string } {
  const [{ opened, error }, setOutcome] = useState<{ opened?: Omit<OpenModel, 'doing'>; error?: string }>({});
  const [{ label, fraction }, setActivity] = useState<Activity>({ label: 'working' });
  useEffect(() => {
    const worker = connectTableModel();
    let isOpen = true;
    worker
      .call((api) => api.open(model, origins(), proxy(setActivity)))
      .then(
        (summary) => isOpen && setOutcome({ opened: { worker, summary } }),
        (cause: unknown) => isOpen && setOutcome({ error: messageOf(cause) }),
      );
    return () => {
      isOpen = false;
      worker.close();
    };
  }, [model]);
  const doing = `${capitalised(label)}${fraction === undefined ? '…' : `: ${formatPercent(fraction)}`}`;
  return { opened: opened && { ...opened, doing }, error };
}

export function UseDialog({ inUse: { model, file } }: { readonly inUse: ModelInUse }): ReactElement {
  const { opened, error } = useOpenModel(model);
  const [mode, setMode] = useState<'ask' | 'score'>(file ? 'score' : 'ask');
  const close = (): void => useTableDialogs.setState({ inUse: undefined });
  return (
    <Dialog
      wide
      title={`Use ${typeof model === 'string' ? model : model.name}`}
      buttons={<Button onClick={close}>Close</Button>}
      onClose={close}
    >
      <div className="use-model">
        {error ? (
          <Notice tone="error">{error}</Notice>
        ) : (
          <Segments label="What to do" value={mode} options={MODES} onChange={setMode} />
        )}
        {opened && (
          <>
            <div hidden={mode !== 'ask'}>
              <Interview {...opened} />
            </div>
            <div hidden={mode !== 'score'}>
              <ScoreFile {...opened} first={file} />
            </div>
          </>
        )}
      </div>
    </Dialog>
  );
}
