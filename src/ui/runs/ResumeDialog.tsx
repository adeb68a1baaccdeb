import { useState, type ReactElement } from 'react';
import type { ResumeChanges, RunSummary } from '../../workers/runs/protocol.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Fold, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { DatasetChooser } from '../data/DatasetChooser.tsx';
import { formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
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
  const [memory, setMemory] = useState(String(config.gpu_memory_gib ?? ''));
  const [places, setPlaces] = useState<ResumeChanges>({});
  const [isTicked, setTicked] = useState(true);
  const { canMove, resumeOption } = panelOf(config);
  const option = resumeOption?.(config);
  const shown = { ...config, ...places };
  // A run that its method held at the last step has only to finish.
  const least = isTicked ? from + 1 : from;
  const budget = memory.trim() === '' ? null : Number(memory);
  const isValid = Number.isInteger(Number(steps)) && Number(steps) >= least && (budget ?? 1) > 0;
  const later = checkpoints.filter((checkpoint) => checkpoint.step > from).length;

  const resume = (): void => {
    const length = Number(steps) === totalSteps ? {} : { max_steps: Number(steps) };
    const mode = isTicked ? {} : option?.otherwise;
    void resumeStoredRun({ id, step, changes: { ...places, ...length, ...mode, gpu_memory_gib: budget } });
    onClose();
    goTo('train');
  };

  const text = later > 0 ? 'Discard them and resume' : 'Resume';
  const action = { text, icon: 'play', disabled: !isValid, onClick: resume } as const;
  return (
    <Dialog title={`Resume from step ${formatCount(from)}`} action={action} onClose={onClose}>
      <div className="stack">
        {later > 0 && (
          <Notice tone="warning">
            The steps after {formatCount(from)} and their checkpoints are discarded. To keep them, fork instead.
          </Notice>
        )}
        <div className="field-grid">
          <TextBox
            label="Train until step"
            hint={`At least ${formatCount(least)}`}
            inputMode="decimal"
            value={steps}
            onChange={setSteps}
          />
          {canMove && (
            <TextBox
              label="GPU memory (GiB)"
              hint="The most that it may use. Blank is automatic"
              inputMode="decimal"
              value={memory}
              onChange={setMemory}
            />
          )}
        </div>
        {option && (
          <Check checked={isTicked} onChange={setTicked}>
            {option.label}
          </Check>
        )}
        {canMove && (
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
