import { useState, type ReactElement } from 'react';
import { modelFor } from '../../methods/evo-pi/config.ts';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import type { ResumeChanges, RunSummary } from '../../workers/runs/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Field } from '../controls/Field.tsx';
import { Fold } from '../controls/Fold.tsx';
import { Notice } from '../controls/Notice.tsx';
import { DatasetChooser } from '../data/DatasetChooser.tsx';
import { formatCount } from '../format.ts';
import { ModelChooser } from '../models/ModelChooser.tsx';
import { resumeStoredRun } from '../state/run.ts';
import { goTo } from '../state/screen.ts';

interface ResumeDialogProps {
  readonly run: RunSummary;
  /** Without it, the run starts again. */
  readonly step: number | undefined;
  readonly onClose: () => void;
}

export function ResumeDialog({ run, step, onClose }: ResumeDialogProps): ReactElement {
  const { id, config, totalSteps, checkpoints } = run;
  const from = step ?? 0;
  const [steps, setSteps] = useState(String(from < totalSteps ? totalSteps : 2 * totalSteps));
  const [memory, setMemory] = useState(String(config.gpu_memory_gib));
  const [places, setPlaces] = useState<ResumeChanges>({});
  const [evolves, setEvolves] = useState(true);
  const shown = { ...config, ...places };
  // A run that its editor held at the last step has only to finish.
  const least = evolves ? from + 1 : from;
  const isValid = Number.isInteger(Number(steps)) && Number(steps) >= least && Number(memory) > 0;
  const later = checkpoints.filter((checkpoint) => checkpoint.step > from).length;

  const resume = (): void => {
    const length = Number(steps) === totalSteps ? {} : { max_steps: Number(steps) };
    const mode: ResumeChanges = evolves ? {} : { evo_mode: 'fixed' };
    void resumeStoredRun({ id, step, changes: { ...places, ...length, ...mode, gpu_memory_gib: Number(memory) } });
    onClose();
    goTo('train');
  };
  const box = (label: string, value: string, onChange: (text: string) => void, hint?: string): ReactElement => (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <input {...attributes} inputMode="decimal" value={value} onChange={({ target }) => onChange(target.value)} />
      )}
    </Field>
  );
  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" icon="play" disabled={!isValid} onClick={resume}>
        {later > 0 ? 'Discard them and resume' : 'Resume'}
      </Button>
    </>
  );
  return (
    <Dialog title={`Resume from step ${formatCount(from)}`} buttons={buttons} onClose={onClose}>
      <div className="resume-form">
        {later > 0 && (
          <Notice tone="warning">
            The steps after {formatCount(from)} and their checkpoints are discarded. To keep them, fork instead.
          </Notice>
        )}
        <div className="field-grid">
          {box('Train until step', steps, setSteps, `At least ${formatCount(least)}`)}
          {!isTableRun(config) && box('GPU memory (GiB)', memory, setMemory, 'The most that it may use')}
        </div>
        {modelFor(config, 'editor') && (
          <label className="check">
            <input type="checkbox" checked={evolves} onChange={({ target }) => setEvolves(target.checked)} />
            Go on evolving the principles
          </label>
        )}
        {!isTableRun(config) && (
          <Fold title="If the model or the data has another name here" edited={Object.keys(places).length > 0}>
            <ModelChooser
              label="Model"
              value={shown.model_name_or_path}
              onChange={(name) => setPlaces({ ...places, model_name_or_path: name })}
            />
            <DatasetChooser
              label="Data"
              value={shown.dataset_name}
              onChange={(name) => setPlaces({ ...places, dataset_name: name })}
            />
            {shown.eval_dataset_name !== null && (
              <DatasetChooser
                label="Held-out data"
                value={shown.eval_dataset_name}
                onChange={(name) => setPlaces({ ...places, eval_dataset_name: name })}
              />
            )}
          </Fold>
        )}
      </div>
    </Dialog>
  );
}
