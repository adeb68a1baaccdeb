import { useCallback, type ReactElement } from 'react';
import type { TrainConfig } from '../../../methods/registry.ts';
import type { StoredDataset } from '../../../workers/data/protocol.ts';
import { TestChoice } from '../../data/TestChoice.tsx';
import { pairWith, testOf } from '../../data/train-data.ts';
import { useLoaded } from '../../data/use-loaded.ts';
import { counted, formatCount } from '../../format.ts';
import { inspect, useLibrary } from '../../state/library.ts';
import { studio } from '../../state/studio.ts';

function Other({ dataset }: { readonly dataset: StoredDataset }): ReactElement {
  return (
    <button type="button" className="library-name" onClick={() => inspect(dataset)}>
      {dataset.title}
    </button>
  );
}

export function Pairing({
  dataset,
  config,
}: {
  readonly dataset: StoredDataset;
  readonly config: TrainConfig | undefined;
}): ReactElement {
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
    <section className="library-card pairing">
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
