import { useCallback, useState, type ReactElement } from 'react';
import type { ScoredFile } from '../../workers/tables/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Field } from '../controls/Field.tsx';
import { FileButton } from '../controls/FileButton.tsx';
import { Notice } from '../controls/Notice.tsx';
import { useLoaded } from '../data/use-loaded.ts';
import { download } from '../download.ts';
import { counted, formatCount } from '../format.ts';
import { formatCost } from './costs.ts';
import { PathView, predictionText } from './PathView.tsx';
import type { OpenModel } from './UseDialog.tsx';

function RowPath({ worker, summary, scored }: OpenModel & { readonly scored: ScoredFile }): ReactElement {
  const [typed, setTyped] = useState('1');
  const row = Math.min(Math.max(1, Math.trunc(Number(typed)) || 1), scored.rows) - 1;
  const { value, error } = useLoaded(useCallback(() => worker.call((api) => api.stepThrough(row)), [worker, row]));
  return (
    <>
      <div className="interview-fields">
        <Field label="Step through row">
          {(attributes) => (
            <input
              {...attributes}
              type="number"
              min={1}
              max={scored.rows}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          )}
        </Field>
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

export function ScoreFile({ first, ...model }: OpenModel & { readonly first?: File }): ReactElement {
  const { worker, summary, doing } = model;
  const [file, setFile] = useState(first);
  const { value, error, isLoading } = useLoaded(
    useCallback(async () => file && worker.call((api) => api.score(file)), [worker, file]),
  );
  const scored = isLoading ? undefined : value;
  return (
    <div className="use-part">
      <p className="hint">
        It needs the columns {summary.slots.flatMap(({ columns }) => columns).join(', ')}, and no label. An empty cell
        counts as not known.
      </p>
      <div className="use-buttons">
        <FileButton picks={['.csv', '.tsv', '.parquet', '.jsonl', '.gz']} onPick={([picked]) => setFile(picked)}>
          Choose a file
        </FileButton>
        {file && scored && (
          <Button
            look="primary"
            icon="download"
            onClick={() =>
              download(
                `${file.name.replace(/\.\w+(\.gz)?$/, '')}-scored.csv`,
                new Blob([scored.csv], { type: 'text/csv' }),
              )
            }
          >
            Download the scored rows
          </Button>
        )}
        {file && isLoading && <span className="hint">{doing}</span>}
      </div>
      {error && !isLoading && <Notice tone="error">{error}</Notice>}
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
