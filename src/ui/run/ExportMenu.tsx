import { useId, useState, type ReactElement } from 'react';
import { formatsOf, type TrainConfig } from '../../methods/registry.ts';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { Button } from '../controls/Button.tsx';
import { Menu } from '../controls/Menu.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatBytes } from '../format.ts';
import { hasUnexportedWork, isActive, type RunRecord } from '../state/run-record.ts';
import { exportRun, useRun } from '../state/run.ts';
import { useRuns } from '../state/runs.ts';
import { ClusterDialog } from './ClusterDialog.tsx';

const FORMATS: Record<string, { readonly title: string; readonly text: string }> = {
  adapter: { title: 'PEFT adapter', text: 'Only the LoRA weights. Loads in peft, on top of the base model.' },
  merged: { title: 'Merged model', text: 'Every weight in f32, with the tokenizer. Loads in transformers.' },
  networks: {
    title: 'Both networks',
    text: "Safetensors under upstream's names, with meta.json and the table's encoding.",
  },
};

const CLUSTER = {
  value: 'trl',
  title: 'Continue on a cluster…',
  text: 'The weights, the data and the rewards in Python, to go on in TRL.',
} as const;

interface FormatMenuProps {
  /** The `popoverTarget` of the button that opens it. */
  readonly id: string;
  readonly runId: number;
  readonly config: TrainConfig;
  /** The checkpoint, if it is not the latest. */
  readonly model?: string;
  readonly onChoose: (format: string) => Promise<unknown>;
}

export function FormatMenu({ id, runId, config, model, onChoose }: FormatMenuProps): ReactElement {
  const [isLeaving, setLeaving] = useState(false);
  const formats = formatsOf(config).map((value) => ({ value, ...FORMATS[value] }));
  return (
    <>
      <Menu
        id={id}
        choices={isTableRun(config) ? formats : [...formats, CLUSTER]}
        onChoose={(format) => (format === 'trl' ? setLeaving(true) : onChoose(format))}
        footnote="Each is a zip, with a model card and the run's config."
      />
      {isLeaving && <ClusterDialog id={runId} config={config} model={model} onClose={() => setLeaving(false)} />}
    </>
  );
}

export function ExportMenu({ run }: { readonly run: RunRecord }): ReactElement {
  const menuId = useId();
  const bytes = useRun((state) => state.exportedBytes);
  // The new run would close this one's worker in the middle of the export.
  const starting = useRun((state) => state.starting);
  const isStored = useRuns(({ runs }) => runs?.some(({ id, checkpoints }) => id === run.id && checkpoints.length > 0));
  const hasWeights = isStored || isActive(run) || run.unsaved !== undefined;
  return (
    <>
      <Button
        look={hasUnexportedWork(run) ? 'primary' : 'plain'}
        icon="download"
        popoverTarget={menuId}
        disabled={!hasWeights || starting || bytes !== undefined}
        title={hasWeights ? undefined : 'This run has no checkpoint'}
      >
        {bytes === undefined ? 'Export' : `Exporting${bytes > 0 ? ` ${formatBytes(bytes)}` : '…'}`}
      </Button>
      <FormatMenu id={menuId} runId={run.id} config={run.info.config} onChoose={exportRun} />
    </>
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
