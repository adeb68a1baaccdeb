/** The Train form's run, over several values of any keys and several seeds. */
import { useCallback, useId, useState, type ReactElement } from 'react';
import { messageOf } from '../../base/errors.ts';
import { valueText } from '../../config/diff.ts';
import { configKeys, isConfigKey } from '../../methods/registry.ts';
import type { SweepForm } from '../../workers/runs/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { counted } from '../format.ts';
import { useDraft } from '../state/draft.ts';
import { keptInTab } from '../state/kept.ts';
import { showResults } from '../state/screen.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { Departures } from '../train/Departures.tsx';
import { timeText } from '../train/estimate-text.ts';
import { enqueue } from './drive.ts';
import { placesOf, settingOf, timeLeft } from './progress.ts';
import { useForecasts } from './use-forecasts.ts';
import './sweep.css';

const NO_KEY = { key: '', values: '' };

const useSweepForm = keptInTab<SweepForm>('sweep', { grid: [NO_KEY], seeds: '3' });

function Grid(): ReactElement {
  const grid = useSweepForm((form) => form.grid);
  const config = useDraft(({ resolved }) => resolved?.config);
  const listId = useId();
  const set = (next: SweepForm['grid']): void => useSweepForm.setState({ grid: next });
  return (
    <>
      {grid.map((row, index) => (
        <div key={index} className="sweep-key" role="group" aria-label={`Swept key ${index + 1}`}>
          <TextBox
            label="Key"
            className="code"
            list={listId}
            placeholder="learning_rate"
            autoComplete="off"
            spellCheck={false}
            value={row.key}
            onChange={(key) => set(grid.with(index, { ...row, key }))}
          />
          <TextBox
            label="Values"
            className="code"
            placeholder={config && isConfigKey(row.key) ? `${valueText(config[row.key])}, …` : '1e-4, 3e-4'}
            autoComplete="off"
            spellCheck={false}
            value={row.values}
            onChange={(values) => set(grid.with(index, { ...row, values }))}
          />
          <Button icon="trash" label={`Remove key ${index + 1}`} onClick={() => set(grid.toSpliced(index, 1))} />
        </div>
      ))}
      <div>
        <Button icon="plus" onClick={() => set([...grid, NO_KEY])}>
          Add a key
        </Button>
      </div>
      <datalist id={listId}>
        {Object.keys(configKeys).map((key) => (
          <option key={key} value={key} />
        ))}
      </datalist>
    </>
  );
}

export function SweepDialog({ onClose }: { readonly onClose: () => void }): ReactElement {
  const form = useSweepForm();
  const draft = useDraft((state) => state.draft);
  const title = useDraft(({ resolved }) => resolved?.title);
  const [{ isQueuing, failure }, setQueuing] = useState<{ isQueuing?: boolean; failure?: string }>({});
  const plan = useLoaded(useCallback(() => studio.call((api) => api.planSweep(draft, form)), [draft, form]));
  const runs = plan.value ?? [];
  const seconds = timeLeft(placesOf(runs), useForecasts(runs));
  const settings = new Set(runs.map(({ config }) => settingOf(config))).size;
  const error = plan.error ?? failure;

  function showQueue(): void {
    onClose();
    showResults();
  }

  function start(): void {
    setQueuing({ isQueuing: true });
    enqueue(runs).then(
      (isQueued) => (isQueued ? showQueue() : setQueuing({ failure: 'You did not allow its code to run.' })),
      (cause: unknown) => setQueuing({ failure: messageOf(cause) }),
    );
  }

  const text = runs.length > 0 ? `Train ${counted(runs.length, 'run')}` : 'Train';
  const action = { text, icon: 'play', disabled: plan.isLoading || !plan.value || isQueuing, onClick: start } as const;
  return (
    <Dialog title="Sweep" action={action} onClose={onClose}>
      <div className="stack sweep">
        <p className="hint">
          Trains “{title}” with every combination of these values, once for each seed. Put commas between values.
        </p>
        <Grid />
        <div className="sweep-key">
          <TextBox
            label="Seeds"
            hint="They count up from the form's."
            inputMode="numeric"
            value={form.seeds}
            onChange={(seeds) => useSweepForm.setState({ seeds })}
          />
        </div>
        {error && <Notice tone="error">{error}</Notice>}
        <p role="status">
          {runs.length > 0 &&
            `${counted(settings, 'setting')} × ${counted(runs.length / settings, 'seed')}. ${
              seconds ? `${timeText(seconds)} in all.` : 'The time will be known after the first run.'
            }`}
        </p>
        <Departures configs={runs.map(({ config }) => config)} />
      </div>
    </Dialog>
  );
}
