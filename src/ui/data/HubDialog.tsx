import { useCallback, useId, useState, type ReactElement } from 'react';
import { sum } from '../../base/statistics.ts';
import type { HubSplit } from '../../data/types.ts';
import { connectData } from '../../workers/studio/connect.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Choice, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ActivityBar } from '../controls/Progress.tsx';
import { formatBytes } from '../format.ts';
import { origins } from '../state/settings.ts';
import { useFresh, type Loading } from '../state/use-loaded.ts';
import { HubFold } from './HubFields.tsx';
import { askForHubData, importData, type HubQuestion } from './importing.ts';

/** People paste the address of the data set's page. */
function idOf(text: string): string {
  return /^https?:.*?\/datasets\/([^/?#]+\/[^/?#]+)/.exec(text.trim())?.[1] ?? text.trim();
}

const bytesOf = (split: HubSplit | undefined): number => sum(split?.files.map(({ size }) => size) ?? []);
const optionOf = (split: HubSplit): [string, string] => [
  split.name,
  `${split.name}${split.isPartial ? ' (partial)' : ''} · ${formatBytes(bytesOf(split))}`,
];

function firstNamed<Item extends { readonly name: string }>(
  items: readonly Item[],
  ...names: (string | null | undefined)[]
): Item | undefined {
  return names.flatMap((name) => items.filter((item) => item.name === name)).at(0);
}

export function HubDialog({ question }: { readonly question: HubQuestion }): ReactElement {
  const { dataset_name: name = '', dataset_revision: revision = 'main' } = question;
  const formId = useId();
  const [text, setText] = useState(name);
  const [request, setRequest] = useState(name ? { id: name } : undefined);
  const [picked, setPicked] = useState({
    config: question.dataset_config,
    train: question.dataset_train_split,
    test: question.dataset_test_split,
  });
  // Each new `request` asks the Hub. The worker goes with it, and so does any wait for a busy Hub.
  const lookUp = useCallback(
    async ({ own, report }: Loading) =>
      request && own(connectData()).call((api) => api.listHub(request.id, revision, origins().hub, report)),
    [request, revision],
  );
  const { value: listing, error, isLoading, activity } = useFresh(lookUp);
  const doing = request && isLoading ? { label: activity?.label ?? `looking up ${request.id}` } : undefined;
  const close = (): void => askForHubData(undefined);

  const config =
    listing && (firstNamed(listing.configs, picked.config, listing.defaultConfig) ?? listing.configs.at(0));
  const train = config && (firstNamed(config.splits, picked.train, 'train') ?? config.splits.at(0));
  const others = config?.splits.filter((split) => split !== train) ?? [];
  // A run takes a split called "test" whenever there is one, so "none" is on offer only where there is not.
  const mayHoldOut = !firstNamed(others, 'test');
  const test = picked.test === '' && mayHoldOut ? undefined : firstNamed(others, picked.test, 'test', 'validation');

  const submit = (): void => {
    if (!listing || !config || !train) return setRequest(text.trim() ? { id: idOf(text) } : undefined);
    close();
    const source = { listing, revision, config: config.name, trainSplit: train.name, testSplit: test?.name };
    importData({ ...source, hub: origins().hub }, question.onAdded);
  };
  const action = {
    text: train ? `Download ${formatBytes(bytesOf(train) + bytesOf(test))}` : 'Look up',
    disabled: doing !== undefined || text.trim() === '',
  };

  return (
    <Dialog title="Add a data set from the Hub" action={{ ...action, type: 'submit', form: formId }} onClose={close}>
      <form
        id={formId}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        <TextBox
          label="Data set id"
          hint="It is downloaded once, and then works offline."
          placeholder="owner/name"
          spellCheck={false}
          value={text}
          onChange={(typed) => {
            setText(typed);
            setRequest(undefined);
          }}
        />
        <ActivityBar
          name="Asking the Hub"
          activity={doing}
          stopLabel="Stop asking"
          onStop={() => setRequest(undefined)}
        />
        {error && <Notice tone="error">{error}</Notice>}
        {config && listing.configs.length > 1 && (
          <Choice
            label="Config"
            value={config.name}
            options={listing.configs.map((each) => [each.name, each.name] as const)}
            onChange={(next) => setPicked({ ...picked, config: next })}
          />
        )}
        {train && (
          <div className="field-grid">
            <Choice
              label="Training split"
              value={train.name}
              options={config.splits.map(optionOf)}
              onChange={(next) => setPicked({ ...picked, train: next })}
            />
            <Choice
              label="Test split"
              value={test?.name ?? ''}
              options={[...others.map(optionOf), ...(mayHoldOut ? [['', 'None: hold rows out'] as const] : [])]}
              onChange={(next) => setPicked({ ...picked, test: next })}
            />
          </div>
        )}
        <HubFold />
      </form>
    </Dialog>
  );
}
