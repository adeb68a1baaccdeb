import { useEffect, useState, type ReactElement } from 'react';
import { isStarterModel, STARTER_MODELS } from '../../base/starters.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { FileButton } from '../controls/Button.tsx';
import { Field, Options, Select } from '../controls/Fields.tsx';
import { pickedFolder } from '../incoming/folders.ts';
import { refreshModels, useStoredModels } from '../state/models.ts';
import { canBeAsked, refreshRuns, useRuns } from '../state/runs.ts';
import { receiveModel } from './receive.ts';

/** No model has this name: an added one has no slash, and any other has text on both sides of it. */
const HUB = '/';

interface ModelChooserProps {
  readonly label: string;
  /** Empty when none is chosen. */
  readonly value: string;
  readonly onChange: (model: string) => void;
  /** What the empty value is called, if it may be chosen. */
  readonly none?: string;
  /** Hub ids to offer, each with its text. */
  readonly suggested?: Group['options'];
}

interface Group {
  readonly title: string;
  readonly options: (readonly [name: string, text: string])[];
}

function groupOf({ title, folder, checkpoints }: RunSummary): Group {
  const latestFirst = checkpoints.toSorted((a, b) => b.step - a.step || +b.isFinal - +a.isFinal);
  // A closed list shows the option without its group.
  const options = latestFirst.map(
    ({ model, step, isFinal, isBest }) =>
      [model, `${isFinal ? 'Final' : `Step ${step}`}${isBest ? ' (best)' : ''} of ${folder}`] as const,
  );
  return { title, options };
}

function looksLikeHubId(name: string): boolean {
  return /^\w[\w.-]*\/\w[\w.-]*$/.test(name) && !/\/(final|checkpoint-\d+)$/.test(name);
}

/** The starter, an added model, a run's checkpoint or a Hub id. Its button adds a folder, and chooses it. */
export function ModelChooser({ label, value, onChange, none, suggested = [] }: ModelChooserProps): ReactElement {
  const models = useStoredModels((state) => state.models);
  const runs = useRuns((state) => state.runs);
  /** The value as it was last typed, so that half a Hub id keeps its box whatever it spells. */
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    void refreshModels();
    if (!useRuns.getState().runs) void refreshRuns();
  }, []);

  const added = { title: 'Added', options: (models ?? []).map(({ name }) => [name, name] as const) };
  const trained = (runs ?? []).filter(({ config }) => canBeAsked(config)).map(groupOf);
  const groups = [added, ...trained];
  const isListed =
    value === '' || isStarterModel(value) || groups.some(({ options }) => options.some(([name]) => name === value));
  const isHub = typed === value || (!isListed && looksLikeHubId(value));
  const isSuggested = typed !== value && suggested.some(([id]) => id === value);
  const type = (text: string): void => {
    setTyped(text);
    onChange(text);
  };
  const choose = (name: string): void => {
    if (name === HUB) return type('');
    setTyped(undefined);
    onChange(name);
  };

  return (
    <Field label={label}>
      {(attributes) => (
        <div className="model-chooser">
          <Select
            {...attributes}
            value={isHub && !isSuggested ? HUB : value}
            // Another tab may have added one.
            onFocus={() => void refreshModels()}
            onChange={choose}
          >
            {(none !== undefined || (value === '' && !isHub)) && (
              <option value="" disabled={none === undefined}>
                {none ?? 'Choose a model'}
              </option>
            )}
            {!isListed && !isHub && <option value={value}>{models && runs ? `${value} (not found)` : value}</option>}
            <Options of={STARTER_MODELS} />
            {[{ title: 'Suggested, from the Hub', options: suggested }, ...groups]
              .filter(({ options }) => options.length > 0)
              .map(({ title, options }) => (
                <optgroup key={options[0][0]} label={title}>
                  <Options of={options} />
                </optgroup>
              ))}
            <option value={HUB}>From the Hub…</option>
          </Select>
          <FileButton picks="folder" onPick={(files) => receiveModel(pickedFolder(files), choose)}>
            Add<span className="visually-hidden"> a folder of weights</span>
          </FileButton>
          {isHub && (
            <input
              aria-label="Hub id"
              placeholder="owner/name"
              spellCheck={false}
              value={value}
              onChange={({ target }) => type(target.value)}
            />
          )}
        </div>
      )}
    </Field>
  );
}
