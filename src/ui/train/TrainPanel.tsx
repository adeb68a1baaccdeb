import { lazy, Suspense, type ReactElement } from 'react';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { RewardFold } from '../rewards/RewardFold.tsx';
import { useDraft } from '../state/draft.ts';
import { DataPicker } from './DataPicker.tsx';
import { useForecasting } from './forecast.ts';
import { HubFold } from './HubFold.tsx';
import { MethodFold } from './MethodFold.tsx';
import { ModelNotes } from './ModelNotes.tsx';
import { ModelPicker } from './ModelPicker.tsx';
import { MainNumbers, MoreNumbers } from './NumberFields.tsx';
import { PresetPicker } from './PresetPicker.tsx';
import { useReport } from './report.ts';
import { PromptFold, YamlFold } from './TextFolds.tsx';
import { TrainButton } from './TrainButton.tsx';

const ConfigDialog = lazy(async () => ({ default: (await import('./ConfigDialog.tsx')).ConfigDialog }));
const TableForm = lazy(async () => ({ default: (await import('../tables/TableForm.tsx')).TableForm }));

function ModelForm(): ReactElement {
  return (
    <>
      <ModelPicker />
      <ModelNotes />
      <DataPicker />
      <MainNumbers />
      <div>
        <MethodFold />
        <MoreNumbers />
        <RewardFold />
        <PromptFold />
        <YamlFold />
        <HubFold />
      </div>
    </>
  );
}

export function TrainPanel(): ReactElement {
  // Until the worker has answered there is no telling which model and data the preset names.
  const ready = useDraft(({ resolved, error }) => resolved !== undefined || error !== undefined);
  const isTable = useDraft(({ resolved }) => isTableRun(resolved?.config));
  const reporting = useReport(({ open }) => open);
  useForecasting();
  return (
    <section className="train-panel" aria-label="Train">
      <div className="train-form">
        {ready && (
          <>
            <PresetPicker />
            <Suspense>{isTable ? <TableForm /> : <ModelForm />}</Suspense>
          </>
        )}
      </div>
      <TrainButton />
      <Suspense>{reporting && <ConfigDialog />}</Suspense>
    </section>
  );
}
