import { lazy, Suspense, type ReactElement } from 'react';
import { methodOf, type ConfigKey } from '../../methods/registry.ts';
import type { FlagField } from '../../workers/config/protocol.ts';
import { Fold } from '../controls/Fields.tsx';
import { HubFold } from '../data/HubFields.tsx';
import type { ConfigProps } from '../methods/panel.ts';
import { panelOf } from '../methods/panels.ts';
import { OpenedEditor } from '../rewards/OpenedEditor.tsx';
import { RewardFold, UnpaidNote } from '../rewards/RewardFold.tsx';
import { editOf, useDraft, useEdited } from '../state/draft.ts';
import { TurnsFold, TurnsSection } from '../turns/TurnsSection.tsx';
import { DataPicker } from './DataPicker.tsx';
import { Flag, KeyChoice, NumberGrid, type Spec } from './KeyFields.tsx';
import { ModelNotes, ModelPicker } from './ModelPicker.tsx';
import { PresetPicker } from './PresetPicker.tsx';
import { PromptFold, TemplateFold } from './TextFolds.tsx';
import { TrainButton } from './TrainButton.tsx';
import { YamlFold } from './YamlFold.tsx';
import { useReport } from './config-file.ts';
import { useForecasting } from './forecast.ts';

const ConfigDialog = lazy(async () => ({ default: (await import('./ConfigDialog.tsx')).ConfigDialog }));

const MAIN: readonly Spec[] = [
  ['max_steps', 'Steps', 'max_steps: RL updates. −1 leaves it to num_train_epochs.'],
  ['learning_rate', 'Learning rate', 'learning_rate: the peak of the schedule.'],
  ['cases_per_step', 'Prompts a step', 'How many prompts each update draws.'],
  ['rollouts_per_prompt', 'Rollouts a prompt', 'num_generations: the group that each rollout is compared with.'],
];

const MORE: readonly Spec[] = [
  ['num_candidates', 'Answers (K)', 'num_candidates: answers in one completion.'],
  ['sft_steps', 'Warm-up steps', 'sft_steps: supervised steps that teach the format before RL.'],
  ['temperature', 'Temperature', 'temperature: for both sampling and the loss.'],
  ['beta', 'KL weight', 'beta: the pull towards the starting model. 0 turns it off.'],
  ['max_completion_length', 'Length limit', 'max_completion_length: in tokens.'],
  ['eval_sample_size', 'Held-out rows', 'eval_sample_size: 0 turns held-out scoring off.'],
  [
    'gpu_memory_gib',
    'GPU memory (GiB)',
    'gpu_memory_gib: the most that a run may plan for. Blank is 2, or more on a card that has it.',
  ],
  ['seed', 'Seed', 'seed: for shuffling, sampling and initial weights.'],
];

const DEVICES = { auto: 'Automatic: a graphics card, or else the CPU', webgpu: 'WebGPU, on any adapter', cpu: 'CPU' };

const FLAGS: readonly (readonly [field: FlagField, label: string])[] = [
  ['more_than_one_correctness_point', 'Every right answer earns a point'],
  ['confidences_sum_to_less_than_1', 'Confidences sum to at most 1, even with several right answers'],
];

function MethodFold({ config }: ConfigProps): ReactElement | undefined {
  const { title, keyPrefix } = methodOf(config);
  const { Fields, sharedKeys = [] } = panelOf(config);
  const isOwn = (key: string): boolean =>
    (keyPrefix !== undefined && key.startsWith(keyPrefix)) || sharedKeys.includes(key as ConfigKey);
  const edited = useEdited(isOwn);
  return (
    Fields && (
      <Fold title={title} edited={edited}>
        <Suspense>
          <Fields />
        </Suspense>
      </Fold>
    )
  );
}

function MoreFold({ config }: Partial<ConfigProps>): ReactElement {
  const edited = useDraft(({ draft }) => [...MORE, ...FLAGS].some(([field]) => editOf(draft, field)));
  // A form that does not resolve shows them all, since the fault may be in any.
  const hasCandidates = !config || panelOf(config).hasCandidates;
  return (
    <Fold title="More settings" edited={edited}>
      <NumberGrid specs={MORE.filter(([field]) => hasCandidates || field !== 'num_candidates')} />
      <KeyChoice name="device" label="Device" options={DEVICES} />
      {hasCandidates && FLAGS.map(([field, label]) => <Flag key={field} field={field} label={label} />)}
    </Fold>
  );
}

function ModelForm({ config }: Partial<ConfigProps>): ReactElement {
  const { Rewards } = panelOf(config);
  return (
    <>
      <ModelPicker />
      <ModelNotes />
      <DataPicker />
      {config && <TurnsSection config={config} />}
      <Suspense>{config && Rewards && <Rewards config={config} />}</Suspense>
      {config && <UnpaidNote config={config} />}
      <NumberGrid specs={MAIN} />
      <div>
        {config && <MethodFold config={config} />}
        <MoreFold config={config} />
        {config && !Rewards && <RewardFold config={config} />}
        {config && <TurnsFold config={config} />}
        <PromptFold />
        <TemplateFold />
        <YamlFold />
        <HubFold />
      </div>
      {config && <OpenedEditor config={config} />}
    </>
  );
}

export function TrainPanel(): ReactElement {
  // Until the worker has answered there is no telling which model and data the preset names.
  const ready = useDraft(({ resolved, error }) => resolved !== undefined || error !== undefined);
  const config = useDraft(({ resolved }) => resolved?.config);
  const { Form } = panelOf(config);
  const reporting = useReport(({ open }) => open);
  useForecasting();
  return (
    <section className="column side-panel" aria-label="Train">
      <div className="side-form">
        {ready && (
          <>
            <PresetPicker />
            <Suspense>{config && Form ? <Form config={config} /> : <ModelForm config={config} />}</Suspense>
          </>
        )}
      </div>
      <TrainButton />
      <Suspense>{reporting && <ConfigDialog />}</Suspense>
    </section>
  );
}
