import type { ReactElement } from 'react';
import { bind, isPlaceholder, withAnotherModel } from '../../../eval/eval-json.ts';
import type { EvalDraft, EvalReview } from '../../../workers/evaluations/protocol.ts';
import { useBenchmarkObstacle } from '../../benchmark/benchmark.ts';
import { Button, StartButton } from '../../controls/Button.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { ActivityBar } from '../../controls/Progress.tsx';
import { DatasetChooser } from '../../data/DatasetChooser.tsx';
import { HubFold } from '../../data/HubFields.tsx';
import { SamplingEstimate } from '../../train/Estimate.tsx';
import { cancelEvaluation, startEvaluation } from '../evaluations.ts';
import { editJson, textOf, useEvalForm, useReview } from '../form.ts';
import { useEvaluating } from '../progress.ts';
import { ConfigSource } from './ConfigSource.tsx';
import { JudgeKeys, KeyField, ModelEntry } from './ModelEntry.tsx';

interface FormProps {
  readonly draft: EvalDraft;
  readonly review: EvalReview | undefined;
}

function DataFields({ draft: { json }, review }: FormProps): ReactElement {
  const name = textOf(json[0].dataset_name);
  const unbound = review?.unbound.find(({ kind }) => kind === 'dataset');
  return (
    <section className="form-section" aria-label="Data">
      <DatasetChooser
        label="Data"
        value={isPlaceholder(name) ? '' : name}
        onChange={(chosen) => editJson((latest) => bind(latest, { kind: 'dataset' }, chosen))}
      />
      {unbound && <Notice tone="warning">{unbound.reason} Choose or add the data to use.</Notice>}
      {review?.hubDataset && (
        <Notice tone="warning">
          <code>{review.hubDataset}</code> is not in this browser. Evaluate fetches it from the Hub. If it cannot be
          had, choose or add other data.
        </Notice>
      )}
      <div className="field-grid">
        <KeyField json={json} index={0} name="sample_size" label="Rows" unsaid="all" />
        <KeyField json={json} index={0} name="split" label="Split" unsaid="test" isText />
      </div>
    </section>
  );
}

function Footer({ draft, review }: Partial<FormProps>): ReactElement {
  const running = useEvaluating((state) => state.running);
  const error = useEvalForm((state) => state.error) ?? review?.error;
  const obstacles = [
    useBenchmarkObstacle(),
    !draft && 'Open an eval config first',
    running && 'Wait for the evaluation that is running, or cancel it',
    review?.error && 'Mend the config first',
    review?.unbound.length && 'Choose the models and the data first',
  ];

  return (
    <div className="side-footer">
      {error && <Notice tone="error">{error}</Notice>}
      {running && running.id === undefined ? (
        <ActivityBar
          name="Starting the evaluation"
          activity={running}
          stopLabel="Cancel the start"
          onStop={cancelEvaluation}
        />
      ) : (
        <SamplingEstimate jobs={review?.jobs ?? []} />
      )}
      <StartButton obstacles={obstacles} onClick={() => draft && void startEvaluation({ draft })}>
        Evaluate
      </StartButton>
    </div>
  );
}

export function EvaluatePanel(): ReactElement {
  const draft = useEvalForm((state) => state.draft);
  const review = useReview(draft);
  return (
    <section className="column side-panel" aria-label="Evaluate">
      <div className="side-form">
        <ConfigSource draft={draft} notices={review?.notices ?? []} />
        {draft && (
          <>
            <DataFields draft={draft} review={review} />
            {draft.json.slice(1).map((_, entry) => (
              <ModelEntry
                key={entry}
                json={draft.json}
                entry={entry}
                scoring={review?.scoring?.at(entry)}
                unbound={review?.unbound ?? []}
              />
            ))}
            <Button icon="plus" onClick={() => editJson(withAnotherModel)}>
              Compare with another model
            </Button>
            <JudgeKeys addresses={review?.judgeAddresses ?? []} />
            <HubFold />
          </>
        )}
      </div>
      <Footer draft={draft} review={review} />
    </section>
  );
}
