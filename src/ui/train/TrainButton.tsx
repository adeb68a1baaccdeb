import { lazy, Suspense, useState, type ReactElement } from 'react';
import { formatsOf, methodOf, PRESETS, type TrainConfig } from '../../methods/registry.ts';
import { useBenchmarkObstacle } from '../benchmark/benchmark.ts';
import { Button, StartButton } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ActivityBar } from '../controls/Progress.tsx';
import { panelOf } from '../methods/panels.ts';
import { useDraft } from '../state/draft.ts';
import { useLibrary } from '../state/library.ts';
import { hasUnexportedWork, isActive } from '../state/run-record.ts';
import { cancelStart, exportRun, startRun, useRun } from '../state/run.ts';
import { showResults } from '../state/screen.ts';
import { useStudio } from '../state/studio.ts';
import { Departures } from './Departures.tsx';
import { RunEstimate } from './Estimate.tsx';

const SweepDialog = lazy(async () => ({ default: (await import('../sweep/SweepDialog.tsx')).SweepDialog }));

/** Why this tab cannot start a run, if it cannot. */
export function useTrainObstacle(config: TrainConfig | undefined): string | undefined {
  const lacksAdapter = useStudio(({ adapter }) => config?.device === 'webgpu' && adapter && !('name' in adapter));
  const importing = useLibrary((state) => state.importing !== undefined);
  const benchmark = useBenchmarkObstacle();
  return useRun(({ run, starting, exportedBytes }) => {
    if (lacksAdapter) return 'There is no WebGPU here. Set Device to Automatic';
    if (starting) return 'A run is starting';
    if (isActive(run)) return 'Stop the current run first';
    if (exportedBytes !== undefined) return 'Wait for the export';
    return importing ? 'Wait for the file to be read' : benchmark;
  });
}

function ReplaceRunDialog({ onClose }: { readonly onClose: () => void }): ReactElement {
  const format = useRun(({ run }) => run && formatsOf(run.info.config)[0]) ?? 'merged';
  const train = async (exportFirst: boolean): Promise<void> => {
    onClose();
    if (!exportFirst || (await exportRun(format))) await startRun();
  };
  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button onClick={() => void train(false)}>Discard and train</Button>
      <Button look="primary" icon="download" onClick={() => void train(true)}>
        Export, then train
      </Button>
    </>
  );
  return (
    <Dialog title="The last run's weights could not be saved" buttons={buttons} onClose={onClose}>
      <p>They are only in this tab's memory, and a new run takes their place.</p>
    </Dialog>
  );
}

function Starting(): ReactElement {
  const activity = useRun((state) => state.activity) ?? { label: 'starting' };
  return <ActivityBar name="Starting the run" activity={activity} stopLabel="Cancel the start" onStop={cancelStart} />;
}

/** What the user has yet to bring. */
export function lackOf(config: TrainConfig): string | undefined {
  const { dataset_name: data, reward_funcs: rewards } = config;
  if (data === '') return 'Add data first: a file of prompts, or a Hub data set.';
  return rewards.length === 0 ? 'Add a reward first, to say what a good reply is.' : methodOf(config).lack?.(config);
}

export function TrainButton(): ReactElement {
  const [asking, setAsking] = useState(false);
  const [isSweeping, setSweeping] = useState(false);
  const starting = useRun((state) => state.starting);
  const startError = useRun((state) => state.startError);
  const draftError = useDraft((state) => state.error);
  const config = useDraft((state) => state.resolved?.config);
  const caveat = useDraft(({ draft }) => (draft.base || draft.isOwnTask ? undefined : PRESETS[draft.preset]?.caveat));
  const obstacle = useTrainObstacle(config);
  const error = startError ?? draftError;
  const lacking = config && lackOf(config);

  const train = (): void => {
    if (hasUnexportedWork(useRun.getState().run)) setAsking(true);
    else void startRun().then(() => isActive(useRun.getState().run) && showResults());
  };

  return (
    <div className="side-footer">
      {config && <Departures configs={[config]} />}
      {error && <Notice tone="error">{error}</Notice>}
      {caveat && !error && !lacking && <Notice tone="warning">{caveat}</Notice>}
      {lacking && <Notice tone="info">{lacking}</Notice>}
      {starting ? <Starting /> : panelOf(config).hasEstimate && <RunEstimate />}
      <div className="row train-buttons">
        <StartButton obstacles={[obstacle, lacking]} onClick={train}>
          Train
        </StartButton>
        <Button
          disabled={!config || !!(lacking ?? draftError)}
          title="Train several settings and seeds, one after another"
          onClick={() => setSweeping(true)}
        >
          Sweep
        </Button>
      </div>
      <Suspense>{isSweeping && <SweepDialog onClose={() => setSweeping(false)} />}</Suspense>
      {asking && <ReplaceRunDialog onClose={() => setAsking(false)} />}
    </div>
  );
}
