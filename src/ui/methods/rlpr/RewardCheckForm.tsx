import type { ReactElement } from 'react';
import { messageOf } from '../../../base/errors.ts';
import { useBenchmarkObstacle } from '../../benchmark/benchmark.ts';
import { Button, FileButton, StartButton } from '../../controls/Button.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { ActivityBar } from '../../controls/Progress.tsx';
import { HubFold } from '../../data/HubFields.tsx';
import { exampleFile } from '../../evaluate/form.ts';
import { useEvaluating } from '../../evaluate/progress.ts';
import { ModelChooser } from '../../models/ModelChooser.tsx';
import { EXAMPLE, receiveResponses, startRewardCheck, stopRewardCheck, useRewardCheck } from './checking.ts';

function openExample(): void {
  exampleFile(EXAMPLE.file).then(
    (file) => useRewardCheck.setState({ file, model: EXAMPLE.model, error: undefined }),
    (error: unknown) => useRewardCheck.setState({ error: messageOf(error) }),
  );
}

export function RewardCheckForm(): ReactElement {
  const { file, model, judge, error } = useRewardCheck();
  const checking = useEvaluating((state) => state.checking);
  const obstacles = [
    useBenchmarkObstacle(),
    !file && 'Open labelled responses first',
    model.trim() === '' && 'Choose a model first',
    checking && 'Wait for the check that is running, or stop it',
  ];
  return (
    <section className="column side-panel" aria-label="Check rewards">
      <div className="side-form">
        <section className="form-section" aria-label="Labelled responses">
          <h2>Labelled responses</h2>
          <p className="ellipsis">{file?.name ?? 'None yet'}</p>
          <div className="eval-source">
            <FileButton picks={['.jsonl', '.ndjson']} onPick={([picked]) => receiveResponses(picked)}>
              Open<span className="visually-hidden"> labelled responses</span>
            </FileButton>
            <Button onClick={openExample}>Use the example</Button>
          </div>
        </section>
        <div className="form-section">
          <ModelChooser
            label="Model that scores"
            value={model}
            onChange={(name) => useRewardCheck.setState({ model: name })}
          />
        </div>
        <div className="form-section">
          <ModelChooser
            label="Judge"
            none="No judge"
            value={judge}
            onChange={(name) => useRewardCheck.setState({ judge: name })}
          />
        </div>
        <HubFold />
      </div>
      <div className="side-footer">
        {error && <Notice tone="error">{error}</Notice>}
        <ActivityBar
          name="Checking the rewards"
          activity={checking}
          stopLabel="Stop the check"
          onStop={stopRewardCheck}
        />
        <StartButton obstacles={obstacles} onClick={() => void startRewardCheck()}>
          Check the rewards
        </StartButton>
      </div>
    </section>
  );
}
