import { useState, type ReactElement } from 'react';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { Task } from '../controls/Task.tsx';
import { Departures } from '../judge/Departures.tsx';
import { useDraft } from '../state/draft.ts';
import { hasUnexportedWork } from '../state/run-record.ts';
import { cancelStart, startRun, useRun } from '../state/run.ts';
import { RunEstimate } from './Estimate.tsx';
import { useTrainObstacle } from './obstacle.ts';
import { ReplaceRunDialog } from './ReplaceRunDialog.tsx';

function Starting(): ReactElement {
  const activity = useRun((state) => state.activity);
  return (
    <Task
      name="Starting the run"
      doing={activity?.label ?? 'starting'}
      fraction={activity?.fraction}
      stopLabel="Cancel the start"
      onStop={cancelStart}
    />
  );
}

export function TrainButton(): ReactElement {
  const [asking, setAsking] = useState(false);
  const starting = useRun((state) => state.starting);
  const startError = useRun((state) => state.startError);
  const draftError = useDraft((state) => state.error);
  const config = useDraft((state) => state.resolved?.config);
  const obstacle = useTrainObstacle(config);
  const error = startError ?? draftError;

  const train = (): void => {
    if (hasUnexportedWork(useRun.getState().run)) setAsking(true);
    else void startRun();
  };

  return (
    <div className="train-footer">
      {config && <Departures config={config} />}
      {error && <Notice tone="error">{error}</Notice>}
      {starting ? <Starting /> : !isTableRun(config) && <RunEstimate />}
      <Button look="primary" icon="play" disabled={obstacle !== undefined} title={obstacle} onClick={train}>
        Train
      </Button>
      {asking && <ReplaceRunDialog onClose={() => setAsking(false)} />}
    </div>
  );
}
