import type { ReactElement } from 'react';
import { isStarterData } from '../../base/starters.ts';
import { warmUpLength } from '../../methods/registry.ts';
import type { RunInfo } from '../../workers/runs/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { ProgressBar } from '../controls/Progress.tsx';
import { EvaluateButton } from '../evaluate/EvaluateButtons.tsx';
import { counted, formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { failedRewards, ResumeButton } from '../runs/ResumeDialog.tsx';
import { useRunsScreen } from '../runs/screen.ts';
import { currentStep, isActive, statusText, type RunRecord } from '../state/run-record.ts';
import { pauseRun, resumeRun, resumeStoredRun, stopRun, useRun } from '../state/run.ts';
import { useRuns } from '../state/runs.ts';
import { goTo } from '../state/screen.ts';
import { ExportMenu } from './ExportMenu.tsx';

function positionOf(run: RunRecord): { stage: string; done: number; total: number } {
  const { config, totalSteps } = run.info;
  const step = currentStep(run);
  return step === 0 && run.status !== 'finished' && run.warmUp.length < warmUpLength(config)
    ? { stage: 'Warm-up', done: run.warmUp.length, total: warmUpLength(config) }
    : { stage: 'Step', done: step, total: totalSteps };
}

export function factsOf({ config, trainRows, heldOutRows }: RunInfo): string {
  const rows = isStarterData(config.dataset_name)
    ? counted(trainRows, 'generated row')
    : `${counted(trainRows, 'row')} of ${config.dataset_name}`;
  const weights = config.use_peft ? `LoRA rank ${config.lora_r}` : 'all weights';
  return [
    panelOf(config).trains ?? `${config.model_name_or_path} · ${weights}`,
    ...(config.init_weights_from ? [`from ${config.init_weights_from}`] : []),
    // An older folder does not say how many there were.
    ...(Number.isNaN(trainRows) ? [config.dataset_name] : [rows, `${formatCount(heldOutRows)} held out`]),
  ]
    .filter(Boolean)
    .join(' · ');
}

function Steering({ status }: Pick<RunRecord, 'status'>): ReactElement {
  const paused = status === 'paused';
  const stopping = status === 'stopping';
  return (
    <>
      <Button icon={paused ? 'play' : 'pause'} disabled={stopping} onClick={paused ? resumeRun : pauseRun}>
        {paused ? 'Resume' : 'Pause'}
      </Button>
      <Button icon="stop" disabled={stopping} onClick={stopRun}>
        Stop
      </Button>
    </>
  );
}

function StoredButtons({ run: { id, status, info } }: { readonly run: RunRecord }): ReactElement | null {
  const stored = useRuns(({ runs }) => runs?.find((run) => run.id === id));
  const busy = useRun(({ starting, exportedBytes }) => starting || exportedBytes !== undefined);
  const { UseButton = EvaluateButton } = panelOf(info.config);
  if (!stored) return null;
  const latest = stored.checkpoints.at(-1);
  const from = latest?.step;
  const mayMend = status === 'failed' && failedRewards(stored).length > 0;
  const mayLengthen =
    status === 'finished' && stored.checkpoints.some(({ step, isFinal }) => step === from && !isFinal);
  const showCheckpoints = (): void => {
    useRunsScreen.setState({ selected: [id] });
    goTo('runs');
  };
  return (
    <>
      {mayMend && (
        <ResumeButton run={stored} step={from}>
          Resume
        </ResumeButton>
      )}
      {mayLengthen && (
        <ResumeButton run={stored} step={from}>
          Train longer
        </ResumeButton>
      )}
      {status !== 'finished' && status !== 'elsewhere' && !mayMend && (
        <Button
          look={status === 'interrupted' ? 'primary' : 'plain'}
          icon="play"
          disabled={busy}
          title={
            from === undefined ? 'It has no checkpoint, so it starts again' : `Go on from step ${formatCount(from)}`
          }
          onClick={() => void resumeStoredRun({ id })}
        >
          Resume
        </Button>
      )}
      {latest && status === 'finished' && <UseButton model={latest.model} />}
      <Button onClick={showCheckpoints}>Checkpoints</Button>
    </>
  );
}

export function RunHeader({ run }: { readonly run: RunRecord }): ReactElement {
  const { stage, done, total } = positionOf(run);
  const facts = factsOf(run.info);
  return (
    <section className="row wrap band run-header" aria-label="Run">
      <div className="run-title">
        <h2 className="ellipsis">{run.info.title}</h2>
        <p className="ellipsis" title={facts}>
          {facts}
        </p>
      </div>
      <div className="run-position" data-status={run.status}>
        <span role="status">{statusText(run.status)}</span>
        <span>
          {stage} {formatCount(done)} of {formatCount(total)}
        </span>
        <ProgressBar label="Run" fraction={total > 0 ? done / total : 1} />
      </div>
      <div className="row run-buttons">
        {isActive(run) ? <Steering status={run.status} /> : <StoredButtons run={run} />}
        <ExportMenu run={run} />
      </div>
    </section>
  );
}
