import type { ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { CheckpointSummary, RunSummary } from '../../workers/runs/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Table } from '../controls/Table.tsx';
import { EvalConfigButton, EvaluateButton } from '../evaluate/EvaluateButtons.tsx';
import { formatBytes, formatCount, formatFixed } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { openInPlayground } from '../playground/open.ts';
import { FormatMenu } from '../run/ExportMenu.tsx';
import { startFromConfig } from '../state/draft.ts';
import { exportCheckpoint, useRun } from '../state/run.ts';
import { goTo } from '../state/screen.ts';
import { ResumeButton } from './ResumeDialog.tsx';
import { reportRunsError } from './screen.ts';

/** The warm-up is in the weights already. */
export async function fork(config: TrainConfig, model: string): Promise<void> {
  await startFromConfig(`Fork of ${model}`, { ...config, init_weights_from: model, sft_steps: 0, run_name: null });
  goTo('train');
}

interface RowProps {
  readonly run: RunSummary;
  readonly checkpoint: CheckpointSummary;
}

function ModelButtons({ run, checkpoint }: RowProps): ReactElement {
  const { model } = checkpoint;
  return (
    <>
      <Button
        look="quiet"
        icon="fork"
        title="Set up a new run that starts from these weights"
        onClick={() => void fork(run.config, model).catch(reportRunsError)}
      >
        Fork
      </Button>
      <Button look="quiet" icon="chat" title="In the playground" onClick={() => openInPlayground(model)}>
        Try
      </Button>
      <EvaluateButton look="quiet" model={model} />
      <EvalConfigButton look="quiet" model={model} />
    </>
  );
}

function hasScores({ checkpoints }: RunSummary): boolean {
  return checkpoints.some(({ score }) => score !== undefined);
}

function Row({ run, checkpoint }: RowProps): ReactElement {
  const { model, step, isFinal, isBest, score, bytes } = checkpoint;
  const { UseButton } = panelOf(run.config);
  const isExporting = useRun(({ exportedBytes }) => exportedBytes !== undefined);
  return (
    <tr>
      <th scope="row" title={model}>
        {isFinal ? 'Final' : `Step ${formatCount(step)}`} {isBest && <span className="badge">best</span>}
      </th>
      {hasScores(run) && <td className="number">{formatFixed(score)}</td>}
      <td className="number">{formatBytes(bytes)}</td>
      <td className="checkpoint-actions">
        {!isFinal && (
          <ResumeButton look="quiet" run={run} step={step}>
            Resume
          </ResumeButton>
        )}
        {UseButton ? <UseButton look="quiet" model={model} /> : <ModelButtons run={run} checkpoint={checkpoint} />}
        <FormatMenu
          look="quiet"
          disabled={isExporting}
          runId={run.id}
          config={run.config}
          model={model}
          onChoose={(format, dtype) => exportCheckpoint(run.id, format, model, dtype)}
        >
          Export
        </FormatMenu>
      </td>
    </tr>
  );
}

export function Checkpoints({ run }: { readonly run: RunSummary }): ReactElement {
  return (
    <section className="band checkpoints" aria-label="Checkpoints" tabIndex={0}>
      {run.checkpoints.length === 0 ? (
        <p className="row hint">
          This run has no checkpoint.{' '}
          {run.status !== 'training' && run.status !== 'finished' && (
            <ResumeButton look="quiet" run={run}>
              Start again
            </ResumeButton>
          )}
        </p>
      ) : (
        <Table texts={['Checkpoint']} numbers={hasScores(run) ? [run.bestMetric, 'Size'] : ['Size']} hasActions>
          {run.checkpoints.toReversed().map((checkpoint) => (
            <Row key={checkpoint.model} run={run} checkpoint={checkpoint} />
          ))}
        </Table>
      )}
    </section>
  );
}
