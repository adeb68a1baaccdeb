import type { ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import { trlObstacle, trlOmissions, visionRefusal } from '../../runs/export/trl-compatibility.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { formatCount } from '../format.ts';
import { exportCheckpoint } from '../state/run.ts';
import { useRuns } from '../state/runs.ts';

interface ClusterDialogProps {
  readonly id: number;
  readonly config: TrainConfig;
  /** By default, the run's latest checkpoint. */
  readonly model?: string;
  readonly onClose: () => void;
}

const TITLE = 'Continue on a cluster';

/** As far as the name tells. The export itself reads the model. */
function imageObstacle(name: string): string | undefined {
  const seesImages = /^(starter:scans$|HuggingFaceTB\/SmolVLM)/i.test(name);
  return seesImages ? visionRefusal(name) : undefined;
}

export function ClusterDialog({ id, config, model, onClose }: ClusterDialogProps): ReactElement {
  const checkpoint = useRuns(({ runs }) =>
    runs?.find((run) => run.id === id)?.checkpoints.findLast((each) => each.model === (model ?? each.model)),
  );
  const obstacle = trlObstacle(config) ?? imageObstacle(config.model_name_or_path);
  if (obstacle || !checkpoint) {
    return (
      <Dialog title={TITLE} buttons={<Button onClick={onClose}>Close</Button>} onClose={onClose}>
        <p>{obstacle ?? 'This run has no checkpoint yet. Stop it, which saves one, or wait for its first.'}</p>
      </Dialog>
    );
  }

  const download = (): void => {
    void exportCheckpoint(id, 'trl', checkpoint.model);
    onClose();
  };
  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" icon="download" onClick={download}>
        Download the folder
      </Button>
    </>
  );
  return (
    <Dialog title={TITLE} buttons={buttons} onClose={onClose}>
      <p>
        The folder holds the weights of step {formatCount(checkpoint.step)}, your data, the config and the rewards in
        Python. One command in its README goes on in TRL, on several GPUs or machines.
      </p>
      <div className="dialog-list">
        <strong>These stay behind</strong>
        <ul>
          {trlOmissions(config).map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      </div>
    </Dialog>
  );
}
