/** A trained model at work: it asks about one case, or scores a file. */
import { useCallback, useState, type ReactElement } from 'react';
import { Button, FileButton } from '../../controls/Button.tsx';
import { Dialog } from '../../controls/Dialog.tsx';
import { Segments, TextBox } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { download } from '../../download.ts';
import { capitalised, counted, formatCost, formatCount, formatPercent } from '../../format.ts';
import { origins } from '../../state/settings.ts';
import { useFresh, useLoaded, type Loading } from '../../state/use-loaded.ts';
import { Interview } from './Interview.tsx';
import { PathView, predictionText } from './PathView.tsx';
import { useTableDialogs, type ModelInUse, type OpenModel } from './dialogs.ts';
import { connectTableModel, type ScoredFile } from './worker/connect.ts';

function RowPath({ worker, summary, scored }: OpenModel & { readonly scored: ScoredFile }): ReactElement {
  const [typed, setTyped] = useState('1');
  const row = Math.min(Math.max(1, Math.trunc(Number(typed)) || 1), scored.rows) - 1;
  const { value, error } = useLoaded(useCallback(() => worker.call((api) => api.stepThrough(row)), [worker, row]));
  return (
    <>
      <div className="interview-fields">
        <TextBox label="Step through row" type="number" min={1} max={scored.rows} value={typed} onChange={setTyped} />
      </div>
      {error && <Notice tone="error">{error}</Notice>}
      {value && (
        <>
          <PathView summary={summary} {...value} />
          <p>
            It predicts <strong>{predictionText(summary, value.prediction)}</strong>.
          </p>
        </>
      )}
    </>
  );
}

function ScoreFile({ first, ...model }: OpenModel & { readonly first?: File }): ReactElement {
  const { worker, summary, doing } = model;
  const [file, setFile] = useState(first);
  const score = useCallback(async () => file && worker.call((api) => api.score(file)), [worker, file]);
  const { value: scored, error, isLoading } = useFresh(score);

  return (
    <div className="stack">
      <p className="hint">
        It needs the columns {summary.slots.flatMap(({ columns }) => columns).join(', ')}, and no label. An empty cell
        counts as not known.
      </p>
      <div className="row wrap">
        <FileButton picks={['.csv', '.tsv', '.parquet', '.jsonl', '.gz']} onPick={([picked]) => setFile(picked)}>
          Choose a file
        </FileButton>
        {file && scored && (
          <Button
            look="primary"
            icon="download"
            onClick={() => download(`${file.name.replace(/\.\w+(\.gz)?$/, '')}-scored.csv`, scored.csv, 'text/csv')}
          >
            Download the scored rows
          </Button>
        )}
        {file && isLoading && <span className="hint">{doing}</span>}
      </div>
      {error && <Notice tone="error">{error}</Notice>}
      {scored && (
        <>
          {scored.notices.length > 0 && <Notice tone="info">{scored.notices.join('\n')}</Notice>}
          <p role="status">
            {file?.name}: {counted(scored.rows, 'row')}, of which it calls {formatCount(scored.positives)} positive, at
            a mean cost of {formatCost(scored.meanCost)}.
          </p>
          <RowPath {...model} scored={scored} />
        </>
      )}
    </div>
  );
}

const MODES = { ask: 'One case', score: 'Score a file' };

function useOpenModel(model: ModelInUse['model']): { opened?: OpenModel; error?: string } {
  const open = useCallback(
    async ({ own, report }: Loading) => {
      const worker = own(connectTableModel());
      return { worker, summary: await worker.call((api) => api.open(model, origins(), report)) };
    },
    [model],
  );
  const { value: opened, error, activity } = useFresh(open);
  const { label = 'working', fraction } = activity ?? {};
  const doing = `${capitalised(label)}${fraction === undefined ? '…' : `: ${formatPercent(fraction)}`}`;
  return { opened: opened && { ...opened, doing }, error };
}

export function UseDialog({ inUse: { model, file } }: { readonly inUse: ModelInUse }): ReactElement {
  const { opened, error } = useOpenModel(model);
  const [mode, setMode] = useState<'ask' | 'score'>(file ? 'score' : 'ask');
  const close = (): void => useTableDialogs.setState({ inUse: undefined });
  return (
    <Dialog wide title={`Use ${typeof model === 'string' ? model : model.name}`} onClose={close}>
      <div className="stack use-model">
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
