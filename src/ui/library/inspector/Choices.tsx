/** What the user says of a data set: what its lists mean, and which rows test it. */
import { useCallback, useId, type ReactElement } from 'react';
import type { MeaningSettings } from '../../../data/types.ts';
import type { StoredDataset } from '../../../workers/data/protocol.ts';
import { TestChoice } from '../../data/DatasetChooser.tsx';
import { Answers } from '../../data/RowParts.tsx';
import { pairWith, setMeaning, testOf } from '../../data/train-data.ts';
import { counted, formatCount } from '../../format.ts';
import type { ConfigProps } from '../../methods/panel.ts';
import { inspect, useLibrary } from '../../state/library.ts';
import { studio } from '../../state/studio.ts';
import { useLoaded } from '../../state/use-loaded.ts';
import type { LabelsProps } from './Labels.tsx';

const MEANINGS = [
  ['different', 'Different right answers'],
  ['aliases', 'Names for one answer'],
] as const;

function effectOf(meaning: MeaningSettings): string {
  const { more_than_one_correctness_point: counts, confidences_sum_to_less_than_1: sums } = meaning;
  const points = counts
    ? 'Each one named earns a point (count mode on)'
    : 'Any of them earns the one point (count mode off)';
  return `${points}, and confidences ${sums ? 'must sum to at most 1 (sum rule on)' : 'may sum past 1 (sum rule off)'}.`;
}

export function ListQuestion({ dataset, summary }: LabelsProps): ReactElement {
  const name = useId();
  const chosen = dataset.meaning?.dataset_answers_are;
  return (
    <div
      className="card library-card stack list-question"
      data-open={chosen === undefined}
      role="radiogroup"
      aria-labelledby={name}
    >
      <h3 id={name}>What does a list of answers mean?</h3>
      <Answers answers={summary.listExamples[0]} most={5} />
      <div>
        {MEANINGS.map(([meaning, label]) => (
          <label key={meaning}>
            <input
              type="radio"
              name={name}
              checked={meaning === chosen}
              onChange={() => void setMeaning(dataset, summary.settings[meaning])}
            />
            <span>
              {label} <span className="hint">{effectOf(summary.settings[meaning])}</span>
            </span>
          </label>
        ))}
      </div>
    </div>
  );
}

function Other({ dataset }: { readonly dataset: StoredDataset }): ReactElement {
  return (
    <button type="button" className="library-name" onClick={() => inspect(dataset)}>
      {dataset.title}
    </button>
  );
}

export function Pairing({ dataset, config }: Pick<LabelsProps, 'dataset'> & Partial<ConfigProps>): ReactElement {
  const datasets = useLibrary((state) => state.datasets);
  const { rows, hub } = dataset;
  const wanted = config?.eval_sample_size ?? 0;
  const { value: setAside } = useLoaded(
    useCallback(() => studio.call((api) => api.heldOutCount(rows, wanted)), [rows, wanted]),
  );
  const train = datasets?.find(({ testId }) => testId === dataset.id);
  const test = testOf(dataset, datasets);
  const isOnHub = hub && hub.split !== 'test' && hub.splits.includes('test');

  return (
    <section className="card library-card stack pairing">
      <TestChoice train={dataset} test={test} onChange={(next) => void pairWith(dataset, next)} />
      <p className="hint">
        {test && (
          <>
            A run trains on every row here, and is scored on {counted(Math.min(wanted, test.rows), 'row')} of{' '}
            <Other dataset={test} />
            {test.badRowCount > 0 && <strong>, which has {counted(test.badRowCount, 'bad row')}</strong>}.
          </>
        )}
        {!test && train && (
          <>
            This is the test split of <Other dataset={train} />.
          </>
        )}
        {!test && !train && isOnHub && 'A run fetches the test split when it starts.'}
        {!test &&
          !train &&
          !isOnHub &&
          setAside !== undefined &&
          `There is no test split, so a run holds out ${formatCount(setAside)} of the ${formatCount(rows)} rows, chosen by its seed. To pair a test file, add it and choose it here.`}
      </p>
    </section>
  );
}
