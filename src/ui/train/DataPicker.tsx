import type { ReactElement } from 'react';
import { isStarterData, isStarterModel } from '../../base/starters.ts';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import type { DataPlan, StoredDataset } from '../../workers/data/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Choice } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { AddData } from '../data/AddData.tsx';
import { GENERATED, TestChoice } from '../data/DatasetChooser.tsx';
import { askForHubData } from '../data/importing.ts';
import { useFormPlan } from '../data/plans.ts';
import {
  adoptData,
  chooseData,
  chooseOwnTask,
  chooseTest,
  isForOwnTasks,
  pairWith,
  readsLists,
} from '../data/train-data.ts';
import { counted, formatCount } from '../format.ts';
import { choosePreset, setValues, useDraft, useTextField } from '../state/draft.ts';
import { inspect, useLibrary } from '../state/library.ts';
import { PreviewButton } from './TextFolds.tsx';
import '../data/data.css';

/** Says so if the Train form names data that this browser lacks, and offers the ways on. */
function MissingDataset(): ReactElement | undefined {
  const config = useDraft(({ resolved }) => resolved?.config);
  const missing = useFormPlan()?.missing;
  if (!config || !missing) return undefined;
  const { name, isHubId } = missing;
  const isTest = name !== config.dataset_name;
  return (
    <Notice tone="warning">
      <p>
        <code>{name}</code> is not in this browser.{' '}
        {isHubId
          ? 'Train fetches it from the Hub, once. If it cannot be reached, drop a file of your own.'
          : 'Drop its file on the page.'}
      </p>
      <div className="wrap data-offers">
        {isTest ? (
          <Button onClick={() => chooseTest(undefined)}>Do without it</Button>
        ) : (
          <>
            {isHubId && <Button onClick={() => askForHubData({ ...config, onAdded: adoptData })}>Fetch it now</Button>}
            <Button onClick={() => void chooseData(undefined)}>Use generated cases</Button>
          </>
        )}
      </div>
    </Notice>
  );
}

interface NotesProps {
  readonly train: StoredDataset;
  readonly plan: DataPlan;
  readonly config: TrainConfig;
}

function ListNote({ train, config }: Omit<NotesProps, 'plan'>): ReactElement | undefined {
  const { hasLists, meaning } = train;
  if (!readsLists(config)) return undefined;
  if (!meaning) {
    if (!hasLists) return undefined;
    return (
      <Notice tone="info">
        <p>Its rows list several answers. Are they different answers, or names for one?</p>
        <Button onClick={() => inspect(train)}>Answer</Button>
      </Notice>
    );
  }
  if (meaning.dataset_answers_are === config.dataset_answers_are) return undefined;
  const said = meaning.dataset_answers_are === 'aliases' ? 'names for one answer' : 'different answers';
  return (
    <Notice tone="warning">
      <p>You said that its lists are {said}, and this config says otherwise.</p>
      <Button onClick={() => setValues({ ...meaning })}>Set the rewards to suit</Button>
    </Notice>
  );
}

function StarterNote({ train, config }: Omit<NotesProps, 'plan'>): ReactElement {
  const [real] = Object.entries(methodOf(config).presets ?? {}).filter(
    ([, { values }]) => !isStarterModel(values.model_name_or_path ?? ''),
  );
  const isFromFile = useDraft(({ draft }) => draft.base !== undefined);
  const leave = (): void => (isForOwnTasks(config.method) ? void chooseOwnTask() : choosePreset(real[0]));
  return (
    <Notice tone="info">
      <p>
        A starter knows only the words of its generated cases. Real {train.images ? 'images need' : 'text needs'} a real
        model.
      </p>
      {!isFromFile && real && <Button onClick={leave}>Use a real model</Button>}
    </Notice>
  );
}

function Notes({ train, plan: { heldOutRows, test, conflict, unanswered }, config }: NotesProps): ReactElement {
  const badRows = train.badRowCount + (test?.badRowCount ?? 0);
  return (
    <>
      <p className="hint">
        {heldOutRows !== undefined && `No test split, so ${formatCount(heldOutRows)} of its rows are held out. `}
        {badRows > 0 && `${counted(badRows, 'bad row')} left out. `}
        <a className="link" href="#library" onClick={() => inspect(train)}>
          Inspect
        </a>
      </p>
      {conflict && <Notice tone="warning">{conflict}</Notice>}
      {unanswered ? (
        <Notice tone="warning">
          <p>{unanswered}</p>
          {!isForOwnTasks(config.method) && <Button onClick={() => void chooseOwnTask()}>Use my own rewards</Button>}
        </Notice>
      ) : (
        isStarterModel(config.model_name_or_path) && <StarterNote train={train} config={config} />
      )}
      <ListNote train={train} config={config} />
    </>
  );
}

export function DataPicker(): ReactElement {
  const datasets = useLibrary((state) => state.datasets) ?? [];
  const config = useDraft(({ resolved }) => resolved?.config);
  const name = useTextField('dataset_name');
  const plan = useFormPlan();
  // The plan follows the form by a moment.
  const train = config?.dataset_name === name ? plan?.train : undefined;
  const value =
    train?.title ??
    (plan?.missing?.name === name ? undefined : datasets.find((each) => each.name === name)?.title) ??
    name;

  const options = new Map<string, string>(GENERATED);
  for (const { title, rows } of datasets) options.set(title, `${title} · ${counted(rows, 'row')}`);
  if (!options.has(value)) options.set(value, value || 'Choose data');
  const choose = (title: string): void =>
    void (isStarterData(title)
      ? chooseData(undefined, title)
      : chooseData(datasets.find((dataset) => dataset.title === title)));
  const changeTest = (test: StoredDataset | undefined): void => {
    chooseTest(test);
    if (train) void pairWith(train, test);
  };

  return (
    <div className="form-section">
      <Choice label="Data" value={value} options={[...options]} onChange={choose} />
      <AddData onAdded={adoptData} />
      {plan && (plan.test ?? (train && datasets.length > 1)) && (
        <TestChoice train={train} test={plan.test} onChange={changeTest} />
      )}
      {train && plan && config && <Notes train={train} plan={plan} config={config} />}
      <MissingDataset />
      <div className="config-actions">
        <PreviewButton />
      </div>
    </div>
  );
}
