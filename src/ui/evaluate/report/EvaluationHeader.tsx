import type { ReactElement } from 'react';
import type { EvaluationSummary, ResultFile } from '../../../workers/evaluations/protocol.ts';
import { Button } from '../../controls/Button.tsx';
import { ConfirmDelete } from '../../controls/Dialog.tsx';
import { Select } from '../../controls/Fields.tsx';
import { DownloadMenu } from '../../controls/Menu.tsx';
import { ProgressBar } from '../../controls/Progress.tsx';
import { download } from '../../download.ts';
import { capitalised, counted, formatBytes, formatCount, formatDate, formatDuration } from '../../format.ts';
import {
  cancelEvaluation,
  deleteEvaluation,
  reportEvaluationsError,
  startEvaluation,
  useEvaluations,
} from '../evaluations.ts';
import { setEvalDraft } from '../form.ts';
import { useEvaluating } from '../progress.ts';
import { resultsWorker } from '../results.ts';

const FILES = (
  [
    ['metrics.json', 'Every metric of every model.'],
    ['summary.json', 'The same with intervals, curves and settings.'],
    ['rows.jsonl', 'Each row, with every output and its marks.'],
    ['rows.csv', 'The rows, for a spreadsheet.'],
  ] as const
).map(([value, text]) => ({ value, title: value, text }));

function downloadFile(id: number, name: ResultFile): void {
  resultsWorker()
    .call((api) => api.file(id, name))
    .then((blob) => download(name, blob), reportEvaluationsError);
}

interface HeaderProps {
  readonly evaluation: EvaluationSummary;
  readonly all: readonly EvaluationSummary[];
}

export function EvaluationHeader({ evaluation, all }: HeaderProps): ReactElement {
  const { id, title, status, draft, done, total, bytes } = evaluation;
  const running = useEvaluating((state) => state.running);
  const own = running?.id === id ? running : undefined;
  const isUnfinished = status === 'stopped' || status === 'failed';
  const resume = (): void => {
    // The form is where a judge's key is asked for.
    if (draft) setEvalDraft(draft);
    void startEvaluation({ resume: id });
  };
  const elsewhere = status === 'running' ? 'Running in another tab' : capitalised(status);
  return (
    <section className="row wrap band run-header" aria-label="Evaluation">
      <div className="run-title">
        <h2 className="visually-hidden">{title}</h2>
        <Select
          className="eval-choice"
          aria-label="Evaluation in view"
          value={id}
          options={all.map((each) => [String(each.id), `${each.title} · ${formatDate(each.createdAt)}`] as const)}
          onChange={(chosen) => useEvaluations.setState({ shownId: Number(chosen) })}
        />
        <p className="ellipsis">
          {own
            ? capitalised(own.label) + (own.secondsLeft ? ` · ${formatDuration(own.secondsLeft)} left` : '')
            : `${counted(evaluation.models.length, 'model')} on ${evaluation.dataset}`}
        </p>
      </div>
      <div className="run-position" data-status={status}>
        <span role="status">{own ? (own.cancelling ? 'Cancelling' : 'Running') : elsewhere}</span>
        <span>
          {formatCount(done)} of {counted(total, 'row')}
        </span>
        <ProgressBar label="Evaluation" fraction={Math.max(own?.fraction ?? 0, done / total || 0)} />
      </div>
      <div className="row run-buttons">
        {own && (
          <Button icon="stop" disabled={own.cancelling} onClick={cancelEvaluation}>
            Cancel
          </Button>
        )}
        {!own && isUnfinished && draft && (
          <Button look="primary" icon="play" disabled={running !== undefined} onClick={resume}>
            Resume
          </Button>
        )}
        <DownloadMenu choices={FILES} disabled={done === 0} onChoose={(name) => downloadFile(id, name)}>
          Download
        </DownloadMenu>
        {draft && <Button icon="edit" label="Put its config in the form" onClick={() => setEvalDraft(draft)} />}
        <ConfirmDelete
          name={title}
          isBusy={status === 'running'}
          onDelete={() => void deleteEvaluation(id).catch(reportEvaluationsError)}
        >
          {status === 'running'
            ? 'It is running. Cancel it first.'
            : `This removes its rows and scores, and frees ${formatBytes(bytes)}. The models are not touched.`}
        </ConfirmDelete>
      </div>
    </section>
  );
}
