import { useState, type ReactElement } from 'react';
import { formatsOf, type TrainConfig } from '../../methods/registry.ts';
import { trlObstacle, trlOmissions, visionRefusal } from '../../runs/export/trl-compatibility.ts';
import type { ButtonProps } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { DownloadMenu } from '../controls/Menu.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatBytes, formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { hasUnexportedWork, isActive, type RunRecord } from '../state/run-record.ts';
import { exportCheckpoint, exportRun, useRun } from '../state/run.ts';
import { useRuns } from '../state/runs.ts';

interface ClusterDialogProps {
  readonly id: number;
  readonly config: TrainConfig;
  /** By default, the run's latest checkpoint. */
  readonly model?: string;
  readonly onClose: () => void;
}

const TITLE = 'Continue on a cluster';

/** As far as the name tells. The export itself reads the model. */
function imageObstacle(name: string): string | undefined {
  const seesImages = /^(starter:scans$|HuggingFaceTB\/SmolVLM)/i.test(name);
  return seesImages ? visionRefusal(name) : undefined;
}

function ClusterDialog({ id, config, model, onClose }: ClusterDialogProps): ReactElement {
  const checkpoint = useRuns(({ runs }) =>
    runs?.find((run) => run.id === id)?.checkpoints.findLast((each) => each.model === (model ?? each.model)),
  );
  const obstacle = trlObstacle(config) ?? imageObstacle(config.model_name_or_path);
  if (obstacle || !checkpoint) {
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <p>{obstacle ?? 'This run has no checkpoint yet. Stop it, which saves one, or wait for its first.'}</p>
      </Dialog>
    );
  }

  const download = (): void => {
    void exportCheckpoint(id, 'trl', checkpoint.model);
    onClose();
  };
  const action = { text: 'Download the folder', icon: 'download', onClick: download } as const;
  return (
    <Dialog title={TITLE} action={action} onClose={onClose}>
      <p>
        The folder holds the weights of step {formatCount(checkpoint.step)}, your data, the config and the rewards. One
        command in its README goes on in TRL, on several GPUs or machines.
      </p>
      <div className="dialog-list">
        <strong>These stay behind</strong>
        <ul>
          {trlOmissions(config).map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      </div>
    </Dialog>
  );
}

const FORMATS: Record<string, { readonly title: string; readonly text: string }> = {
  adapter: { title: 'PEFT adapter', text: 'Only the LoRA weights. Loads in peft, on top of the base model.' },
  merged: { title: 'Merged model', text: 'Every weight in f32, with the tokenizer. Loads in transformers.' },
};

const CLUSTER = {
  value: 'trl',
  title: 'Continue on a cluster…',
  text: 'The weights, the data and the rewards, to go on in TRL.',
} as const;

interface FormatMenuProps extends ButtonProps {
  readonly runId: number;
  readonly config: TrainConfig;
  /** The checkpoint, if it is not the latest. */
  readonly model?: string;
  readonly onChoose: (format: string) => Promise<unknown>;
}

export function FormatMenu({ runId, config, model, onChoose, ...button }: FormatMenuProps): ReactElement {
  const [isLeaving, setLeaving] = useState(false);
  const words = { ...FORMATS, ...panelOf(config).formats };
  const formats = formatsOf(config);
  const choices = formats.map((value) => ({ value, ...words[value] }));
  return (
    <>
      <DownloadMenu
        {...button}
        choices={formats.includes('merged') ? [...choices, CLUSTER] : choices}
        onChoose={(format) => (format === 'trl' ? setLeaving(true) : onChoose(format))}
        footnote="Each is a zip, with a model card and the run's config."
      />
      {isLeaving && <ClusterDialog id={runId} config={config} model={model} onClose={() => setLeaving(false)} />}
    </>
  );
}

export function ExportMenu({ run }: { readonly run: RunRecord }): ReactElement {
  const bytes = useRun((state) => state.exportedBytes);
  // The new run would close this one's worker in the middle of the export.
  const starting = useRun((state) => state.starting);
  const isStored = useRuns(({ runs }) => runs?.some(({ id, checkpoints }) => id === run.id && checkpoints.length > 0));
  const hasWeights = isStored || isActive(run) || run.unsaved !== undefined;
  return (
    <FormatMenu
      runId={run.id}
      config={run.info.config}
      onChoose={exportRun}
      look={hasUnexportedWork(run) ? 'primary' : 'plain'}
      disabled={!hasWeights || starting || bytes !== undefined}
      title={hasWeights ? undefined : 'This run has no checkpoint'}
    >
      {bytes === undefined ? 'Export' : `Exporting${bytes > 0 ? ` ${formatBytes(bytes)}` : '…'}`}
    </FormatMenu>
  );
}

export function ExportError(): ReactElement | null {
  const error = useRun((state) => state.exportError);
  if (!error) return null;
  return (
    <Notice tone="error" onDismiss={() => useRun.setState({ exportError: undefined })}>
      <strong>The export failed.</strong> {error}
    </Notice>
  );
}
