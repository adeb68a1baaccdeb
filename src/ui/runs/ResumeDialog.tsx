import { useState, type ReactElement } from 'react';
import { customRewardsInUse } from '../../config/custom-rewards.ts';
import { SCRIPT_KEYS, SCRIPT_TITLES } from '../../config/turns.ts';
import { isScript } from '../../rewards/sandbox/contract.ts';
import type { ResumeChanges, RunSummary } from '../../workers/runs/protocol.ts';
import { Button, type ButtonProps } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Fold, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { DatasetChooser } from '../data/DatasetChooser.tsx';
import { formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { ModelChooser } from '../models/ModelChooser.tsx';
import { allowReward } from '../rewards/consent.ts';
import { codeOf } from '../rewards/own-code.ts';
import { useDraft } from '../state/draft.ts';
import { hasUnexportedWork } from '../state/run-record.ts';
import { resumeStoredRun, useRun } from '../state/run.ts';
import { goTo } from '../state/screen.ts';
import { useTrainObstacle } from '../train/TrainButton.tsx';

interface ResumeDialogProps {
  readonly run: RunSummary;
  /** Without it, the run starts again. */
  readonly step: number | undefined;
  readonly onClose: () => void;
}

/** The user's rewards, tools or environment that a run's failure names, with their code. */
export function failedRewards({ config, error }: RunSummary): [name: string, code: string][] {
  const script = SCRIPT_KEYS.find((key) => config[key] && error?.includes(SCRIPT_TITLES[key]));
  if (script) return [[SCRIPT_TITLES[script], config[script]!]];
  return customRewardsInUse(config).filter(([name]) => new RegExp(`[Rr]eward ${name}\\b`).test(error ?? ''));
}

interface MendProps {
  readonly name: string;
  /** As the run failed with it. */
  readonly own: string;
  readonly code: string;
  readonly onChange: (code: string) => void;
}

function Mend({ name, own, code, onChange }: MendProps): ReactElement {
  const isForms = useDraft(({ resolved }) => codeOf(resolved?.config).get(name) === code);
  const changed = `This is ${isForms ? "the Train form's" : 'new'} code. The run goes on with it, and says so.`;
  return (
    <>
      <TextBox
        label={isScript(name) ? name : `Code of ${name}`}
        hint={code === own ? 'The run failed in this code. Mend it here.' : changed}
        className="code"
        rows={8}
        spellCheck={false}
        value={code}
        onChange={onChange}
      />
      {code !== own && <Button onClick={() => onChange(own)}>Go back to the run's own code</Button>}
    </>
  );
}

function ResumeDialog({ run, step, onClose }: ResumeDialogProps): ReactElement {
  const { id, config, totalSteps, checkpoints } = run;
  const from = step ?? 0;
  const [steps, setSteps] = useState(String(from < totalSteps ? totalSteps : 2 * totalSteps));
  const [memory, setMemory] = useState(String(config.gpu_memory_gib ?? ''));
  const [places, setPlaces] = useState<ResumeChanges>({});
  const [isTicked, setTicked] = useState(true);
  const failed = failedRewards(run);
  const [mended, setMended] = useState(() => {
    const inForm = codeOf(useDraft.getState().resolved?.config);
    return Object.fromEntries(failed.map(([name, own]) => [name, inForm.get(name) ?? own]));
  });
  const { canMove, resumeOption } = panelOf(config);
  const option = resumeOption?.(config);
  const shown = { ...config, ...places };
  // A run that its method held at the last step has only to finish.
  const least = isTicked ? from + 1 : from;
  const budget = memory.trim() === '' ? null : Number(memory);
  const isValid = Number.isInteger(Number(steps)) && Number(steps) >= least && (budget ?? 1) > 0;
  const later = checkpoints.filter((checkpoint) => checkpoint.step > from).length;

  const resume = async (): Promise<void> => {
    for (const code of Object.values(mended)) await allowReward(code);
    const script = SCRIPT_KEYS.find((key) => SCRIPT_TITLES[key] in mended);
    const rewards = script
      ? { [script]: mended[SCRIPT_TITLES[script]] }
      : failed.length > 0 && { custom_rewards: { ...config.custom_rewards, ...mended } };
    const length = Number(steps) === totalSteps ? {} : { max_steps: Number(steps) };
    const mode = isTicked ? {} : option?.otherwise;
    void resumeStoredRun({ id, step, changes: { ...places, ...length, ...mode, ...rewards, gpu_memory_gib: budget } });
    onClose();
    goTo('train');
  };

  const text = later > 0 ? 'Discard them and resume' : 'Resume';
  const action = { text, icon: 'play', disabled: !isValid, onClick: () => void resume() } as const;
  return (
    <Dialog title={`Resume from step ${formatCount(from)}`} action={action} onClose={onClose}>
      <div className="stack">
        {later > 0 && (
          <Notice tone="warning">
            The steps after {formatCount(from)} and their checkpoints are discarded. To keep them, fork instead.
          </Notice>
        )}
        {failed.map(([name, own]) => (
          <Mend
            key={name}
            name={name}
            own={own}
            code={mended[name]}
            onChange={(code) => setMended({ ...mended, [name]: code })}
          />
        ))}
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

type ResumeButtonProps = Pick<ResumeDialogProps, 'run'> &
  Pick<ButtonProps, 'look' | 'children'> & { readonly step?: number };

export function ResumeButton({ run, step, look, children }: ResumeButtonProps): ReactElement {
  const [asking, setAsking] = useState(false);
  const isUnsaved = useRun((state) => hasUnexportedWork(state.run));
  const ofTab = useTrainObstacle(run.config) ?? (isUnsaved ? "Export the last run's weights first" : undefined);
  const obstacle = run.status === 'training' ? 'This run is training' : ofTab;
  return (
    <>
      <Button look={look} icon="play" disabled={!!obstacle} title={obstacle} onClick={() => setAsking(true)}>
        {children}
      </Button>
      {asking && <ResumeDialog run={run} step={step} onClose={() => setAsking(false)} />}
    </>
  );
}
