import type { ReactElement } from 'react';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { ConfirmDelete } from '../controls/Dialog.tsx';
import { RenameButton } from '../controls/RenameButton.tsx';
import { Notice } from '../controls/Notice.tsx';
import { counted, formatBytes } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { browseRollouts } from '../rollouts/browse.ts';
import { factsOf } from '../run/RunHeader.tsx';
import { RunCharts } from '../run/RunView.tsx';
import type { RunRecord } from '../state/run-record.ts';
import { downloadZip, useRun } from '../state/run.ts';
import { deleteRun, renameRun } from '../state/runs.ts';
import { studio } from '../state/studio.ts';
import { downloadConfig } from '../train/config-file.ts';
import { Checkpoints } from './Checkpoints.tsx';
import { canDebugReward, debugReward, reportRunsError } from './screen.ts';

function attempt(work: Promise<unknown>): void {
  work.catch(reportRunsError);
}

function ZipButton({ run }: { readonly run: RunSummary }): ReactElement {
  const bytes = useRun((state) => state.exportedBytes);
  if (bytes !== undefined) {
    const cancel = (): void => attempt(studio.call((api) => api.cancelRunTransfer('download')));
    return (
      <Button icon="close" title="Cancel" onClick={cancel}>
        Zipping {formatBytes(bytes)}
      </Button>
    );
  }
  const zip = (): void => attempt(downloadZip((onProgress) => studio.call((api) => api.runZip(run.id, onProgress))));
  return (
    <Button icon="download" label="Download the run as a zip" onClick={zip}>
      Zip
    </Button>
  );
}

interface RunDetailProps {
  readonly run: RunSummary;
  /** Undefined until its logs have been read. */
  readonly record: RunRecord | undefined;
}

export function RunDetail({ run, record }: RunDetailProps): ReactElement {
  const { id, title, folder, config, status, checkpoints, bytes, recordedWith } = run;
  const facts = record && factsOf(record.info);
  return (
    <>
      <section className="row wrap band run-header" aria-label="Stored run">
        <div className="run-title">
          <h2 className="ellipsis">{title}</h2>
          <p className="ellipsis" title={facts}>
            {facts ?? config.model_name_or_path}
          </p>
        </div>
        <div className="row run-buttons">
          {panelOf(config).hasRollouts && !recordedWith && <Button onClick={() => browseRollouts(id)}>Rollouts</Button>}
          {canDebugReward(id, config) && !recordedWith && <Button onClick={() => debugReward(id)}>Debug reward</Button>}
          <Button
            icon="download"
            label="Download its config as YAML"
            onClick={() => attempt(downloadConfig(folder, config))}
          >
            YAML
          </Button>
          <ZipButton run={run} />
          <RenameButton label="Rename" name={title} onRename={(name) => renameRun(id, name)} />
          <ConfirmDelete name={title} isBusy={status === 'training'} onDelete={() => attempt(deleteRun(id))}>
            {status === 'training'
              ? 'It is training. Stop it first.'
              : `This removes its charts, its rollouts and ${counted(checkpoints.length, 'checkpoint')} for good, and frees ${formatBytes(bytes)}. Download its zip first to keep a copy.`}
          </ConfirmDelete>
        </div>
      </section>
      {recordedWith ? (
        <Notice tone="info">
          <strong>This run was recorded,</strong> and did not train in this browser. Back end: {recordedWith}. Only its
          numbers were kept, with no weights, prompts or replies.
        </Notice>
      ) : (
        <Checkpoints run={run} />
      )}
      {record && <RunCharts run={record} />}
    </>
  );
}
