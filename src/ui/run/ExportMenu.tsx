import { useState, type ReactElement } from 'react';
import { formatsOf, type TrainConfig } from '../../methods/registry.ts';
import type { GgufDtype } from '../../model/gguf/rounding.ts';
import { trlObstacle, trlOmissions, visionRefusal } from '../../runs/export/trl-compatibility.ts';
import type { ButtonProps } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Segments } from '../controls/Fields.tsx';
import { DownloadMenu } from '../controls/Menu.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatBytes, formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { hasUnexportedWork, isActive, type RunRecord } from '../state/run-record.ts';
import { exportCheckpoint, exportRun, useRun } from '../state/run.ts';
import { useRuns } from '../state/runs.ts';
import { PUSH_TITLE, PushDialog } from './PushDialog.tsx';

interface ClusterDialogProps {
  readonly id: number;
  readonly config: TrainConfig;
  readonly checkpoint?: { readonly model: string; readonly step: number };
  readonly onClose: () => void;
}

const TITLE = 'Continue on a cluster';
const NO_CHECKPOINT = 'This run has no checkpoint yet. Stop it, which saves one, or wait for its first.';

/** As far as the name tells. The export itself reads the model. */
function imageObstacle(name: string): string | undefined {
  const seesImages = /^(starter:scans$|HuggingFaceTB\/SmolVLM)/i.test(name);
  return seesImages ? visionRefusal(name) : undefined;
}

function ClusterDialog({ id, config, checkpoint, onClose }: ClusterDialogProps): ReactElement {
  const obstacle = trlObstacle(config) ?? imageObstacle(config.model_name_or_path);
  if (obstacle || !checkpoint) {
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <p>{obstacle ?? NO_CHECKPOINT}</p>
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

const GGUF = { value: 'gguf', title: 'GGUF…', text: 'One file for llama.cpp, Ollama and LM Studio.' };
const PUSH = { value: 'push', title: `${PUSH_TITLE}…`, text: 'An export and its card, in a private repository.' };

const DTYPES: Record<GgufDtype, string> = { f16: 'f16', f32: 'f32', q8_0: 'Q8_0' };
const DTYPE_HINTS: Record<GgufDtype, string> = {
  f16: 'Two bytes a weight. Replies seldom change.',
  f32: 'Four bytes a weight, exactly as trained.',
  q8_0: 'About one byte a weight. Some replies change.',
};

function GgufDialog({
  onChoose,
  onClose,
}: Pick<FormatMenuProps, 'onChoose'> & { readonly onClose: () => void }): ReactElement {
  const [dtype, setDtype] = useState<GgufDtype>('f16');
  const download = (): void => {
    void onChoose('gguf', dtype);
    onClose();
  };
  return (
    <Dialog title="Export as GGUF" action={{ text: 'Download', icon: 'download', onClick: download }} onClose={onClose}>
      <div className="stack">
        <p>
          The whole model, with its tokenizer, chat template, system prompt and stop tokens, and a Modelfile for Ollama.
        </p>
        <Segments label="Precision" value={dtype} options={DTYPES} onChange={setDtype} />
        <p className="hint">{DTYPE_HINTS[dtype]}</p>
      </div>
    </Dialog>
  );
}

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
  readonly onChoose: (format: string, dtype?: string) => Promise<unknown>;
}

export function FormatMenu({ runId, config, model, onChoose, ...button }: FormatMenuProps): ReactElement {
  const [dialog, setDialog] = useState<string>();
  const close = (): void => setDialog(undefined);
  const checkpoint = useRuns(({ runs }) =>
    runs?.find((run) => run.id === runId)?.checkpoints.findLast((each) => each.model === (model ?? each.model)),
  );
  const words = { ...FORMATS, ...panelOf(config).formats };
  const formats = formatsOf(config);
  const isLanguageModel = formats.includes('merged');
  const downloads = formats.map((value) => ({ value, ...words[value] }));
  const uploads = Object.fromEntries([
    ...downloads.map(({ value, title }) => [value, title] as const),
    ...(isLanguageModel
      ? Object.entries(DTYPES).map(([dtype, title]) => [`gguf ${dtype}`, `GGUF in ${title}`] as const)
      : []),
  ]);
  return (
    <>
      <DownloadMenu
        {...button}
        choices={[...downloads, ...(isLanguageModel ? [GGUF, CLUSTER] : []), PUSH]}
        onChoose={(value) => (formats.includes(value) ? onChoose(value) : setDialog(value))}
        footnote="A download is a zip, with a model card and the run's config."
      />
      {dialog === GGUF.value && <GgufDialog onChoose={onChoose} onClose={close} />}
      {dialog === CLUSTER.value && <ClusterDialog id={runId} config={config} checkpoint={checkpoint} onClose={close} />}
      {dialog === PUSH.value &&
        (checkpoint ? (
          <PushDialog id={runId} checkpoint={checkpoint} formats={uploads} onClose={close} />
        ) : (
          <Dialog title={PUSH_TITLE} onClose={close}>
            <p>{NO_CHECKPOINT}</p>
          </Dialog>
        ))}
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

export function ExportOutcome(): ReactElement | null {
  const error = useRun((state) => state.exportError);
  const notes = useRun((state) => state.exportNotes);
  if (notes?.length)
    return (
      <Notice tone="info" onDismiss={() => useRun.setState({ exportNotes: undefined })}>
        <strong>Exported.</strong> {notes.join(' ')}
      </Notice>
    );
  if (!error) return null;
  return (
    <Notice tone="error" onDismiss={() => useRun.setState({ exportError: undefined })}>
      <strong>The export failed.</strong> {error}
    </Notice>
  );
}
