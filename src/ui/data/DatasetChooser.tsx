import { useEffect, useRef, type ReactElement } from 'react';
import { isStarterData, STARTER_DATA } from '../../base/starters.ts';
import type { StoredDataset } from '../../workers/data/protocol.ts';
import { Choice, Options } from '../controls/Fields.tsx';
import { counted } from '../format.ts';
import { useLibrary } from '../state/library.ts';
import { AddData } from './AddData.tsx';
import { possibleTests, testOf } from './train-data.ts';

interface DatasetChooserProps {
  readonly label: string;
  /** Blank while nothing is chosen. */
  readonly value: string;
  readonly onChange: (name: string) => void;
}

export const GENERATED = Object.entries(STARTER_DATA).map(
  ([name, about]) => [name, `Generated cases · ${about}`] as const,
);

function noteOf(dataset: StoredDataset, datasets: readonly StoredDataset[]): string {
  if (dataset.hub) return 'from the Hub';
  const test = testOf(dataset, datasets);
  return test ? `tests on ${test.title}` : counted(dataset.rows, 'row');
}

/** Generated cases or a stored data set, with the ways to add one. */
export function DatasetChooser({ label, value, onChange }: DatasetChooserProps): ReactElement {
  const datasets = useLibrary((state) => state.datasets);
  const named = new Map(datasets?.map((dataset) => [dataset.name, `${dataset.name} · ${noteOf(dataset, datasets)}`]));
  // An import outlasts many renders, and must not undo what was changed meanwhile.
  const latest = useRef(onChange);
  useEffect(() => {
    latest.current = onChange;
  });
  return (
    <div className="stack dataset-chooser">
      <Choice label={label} value={value} onChange={onChange}>
        {!isStarterData(value) && !named.has(value) && (
          <option value={value} disabled={value === ''}>
            {value || 'Choose a data set'}
          </option>
        )}
        <Options of={[...GENERATED, ...named]} />
      </Choice>
      <AddData onAdded={({ name }) => latest.current(name)} />
    </div>
  );
}

interface TestChoiceProps {
  /** Absent for generated cases. */
  readonly train?: StoredDataset;
  readonly test?: StoredDataset;
  readonly hint?: string;
  readonly onChange: (test: StoredDataset | undefined) => void;
}

export function TestChoice({ train, test, hint, onChange }: TestChoiceProps): ReactElement {
  const datasets = useLibrary((state) => state.datasets) ?? [];
  const tests = [
    ...new Map([...possibleTests(train, datasets), ...(test ? [test] : [])].map((each) => [String(each.id), each])),
  ];
  const options = tests.map(([id, { title, rows }]) => [id, `${title} · ${counted(rows, 'row')}`] as const);
  // With nothing else named, a run takes the Hub's own test split.
  const hasOwn = train?.hub && train.hub.split !== 'test' && train.hub.splits.includes('test');
  const none = !train ? 'Other generated cases' : hasOwn ? 'Its test split on the Hub' : 'Rows set aside from it';
  const isOwnListed = hasOwn && test?.hub?.split === 'test';
  return (
    <Choice
      label="Held-out rows"
      hint={hint}
      value={test ? String(test.id) : ''}
      options={isOwnListed ? options : [['', none], ...options]}
      onChange={(id) => onChange(tests.find(([each]) => each === id)?.[1])}
    />
  );
}
