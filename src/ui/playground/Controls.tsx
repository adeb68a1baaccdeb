import type { ReactElement } from 'react';
import { Button } from '../controls/Button.tsx';
import { Segments, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { DatasetChooser } from '../data/DatasetChooser.tsx';
import { HubFold } from '../data/HubFields.tsx';
import { formatBytes } from '../format.ts';
import { ModelChooser } from '../models/ModelChooser.tsx';
import { KeyBox } from '../train/Departures.tsx';
import { isBusy, unload, useAsking } from './asking.ts';
import {
  chooseExamples,
  DEFAULT_SAMPLES,
  MOST_SAMPLES,
  useChoice,
  useExampleSource,
  useForm,
  useFound,
} from './form.ts';
import { usePlaygroundChoice } from './open.ts';

const SOURCES = {
  checkpoint: 'These start as the checkpoint was trained.',
  form: 'These start as on the Train screen.',
  starter: "These start as in the starter's preset.",
};

const GRAMMAR = { off: 'Off', on: 'On' };

const EDITS = ['temperature', 'maxTokens', 'hasGrammar', 'systemPrompt'] as const;

const NUMBERS = {
  temperature: { label: 'Temperature', min: 0, max: 100, step: 'any' },
  samples: { label: 'Samples', min: 1, max: MOST_SAMPLES },
  maxTokens: { label: 'Most tokens', min: 1 },
};

interface NumberFieldProps {
  readonly field: keyof typeof NUMBERS;
  readonly inherited: number | undefined;
  readonly disabled?: boolean;
}

function NumberField({ field, inherited, disabled }: NumberFieldProps): ReactElement {
  const typed = useForm((form) => form[field]);
  return (
    <TextBox
      {...NUMBERS[field]}
      disabled={disabled}
      type="number"
      value={disabled ? 1 : (typed ?? inherited ?? '')}
      placeholder={inherited?.toString()}
      data-edited={!!typed}
      onChange={(text) => useForm.setState({ [field]: text })}
    />
  );
}

function Models(): ReactElement {
  const { model, other, base } = useChoice();
  const ownBase = useFound(({ inherited }) => inherited?.base);
  const lacksBase = useAsking(({ answers }) => answers?.sides.some((side) => side.model === model && side.lacksBase));
  return (
    <>
      <ModelChooser
        label="Model"
        value={model}
        onChange={(name) => usePlaygroundChoice.setState({ model: name, base: undefined })}
      />
      {(lacksBase || base !== undefined) && (
        <ModelChooser
          label="Its base"
          value={base ?? ''}
          onChange={(name) => usePlaygroundChoice.setState({ model, base: name })}
        />
      )}
      <ModelChooser
        label="Compare with"
        none="Nothing"
        value={other ?? ownBase ?? ''}
        onChange={(name) => usePlaygroundChoice.setState({ other: name })}
      />
    </>
  );
}

function Grammar({ isOn }: { readonly isOn: boolean }): ReactElement {
  return (
    <>
      <div className="playground-grammar">
        <span aria-hidden="true">Grammar</span>
        <Segments
          label="Grammar"
          value={isOn ? 'on' : 'off'}
          options={GRAMMAR}
          onChange={(value) => useForm.setState({ hasGrammar: value === 'on' })}
        />
      </div>
      <p className="hint">
        {isOn
          ? 'The tags are written for the model, which fills them in.'
          : 'The model writes everything itself, tags and all.'}
      </p>
    </>
  );
}

/** A model from anywhere can name any address. */
function Judges(): ReactElement[] {
  const departures = useFound(({ inherited }) => inherited?.departures) ?? [];
  return departures.map(({ url }) => (
    <section key={url} className="stack" aria-label="Text that leaves this machine">
      <Notice tone="warning">
        To score the replies, they are sent to <code>{url}</code> with the prompt and its right answers.
      </Notice>
      <KeyBox address={url} label="Its API key" />
    </section>
  ));
}

function Sampling(): ReactElement {
  const form = useForm();
  const inherited = useFound((found) => found.inherited);
  const isGreedy = !!form.temperature && Number(form.temperature) === 0;
  const reset = (): void => useForm.setState(Object.fromEntries(EDITS.map((field) => [field, undefined])));
  return (
    <div className="stack playground-sampling">
      <header className="row">
        <h2>Prompt and sampling</h2>
        {EDITS.some((field) => form[field] !== undefined) && (
          <Button look="quiet" icon="refresh" onClick={reset}>
            Reset
          </Button>
        )}
      </header>
      <p className="hint">{inherited && SOURCES[inherited.from]}</p>
      <div className="playground-numbers">
        <NumberField field="temperature" inherited={inherited?.temperature} />
        <NumberField field="samples" inherited={DEFAULT_SAMPLES} disabled={isGreedy} />
        <NumberField field="maxTokens" inherited={inherited?.maxTokens} />
      </div>
      {isGreedy && <p className="hint">At temperature 0 every sample is the same, so one is drawn.</p>}
      {inherited?.hasGrammar !== undefined && <Grammar isOn={form.hasGrammar ?? inherited.hasGrammar} />}
      <TextBox
        label="System prompt"
        rows={5}
        value={form.systemPrompt ?? inherited?.systemPrompt ?? ''}
        data-edited={form.systemPrompt !== undefined}
        onChange={(text) => useForm.setState({ systemPrompt: text })}
      />
    </div>
  );
}

function Memory(): ReactElement {
  const gpuBytes = useAsking((state) => state.gpuBytes);
  const busy = useAsking(isBusy);
  return (
    <div className="row playground-memory">
      <span className="hint">{gpuBytes > 0 ? `Holding ${formatBytes(gpuBytes)} of memory` : 'No model is loaded'}</span>
      <Button look="quiet" disabled={busy || gpuBytes === 0} onClick={() => void unload()}>
        Unload
      </Button>
    </div>
  );
}

export function Controls(): ReactElement {
  const dataset = useExampleSource();
  return (
    <div className="sidebar">
      <div className="side-form playground-controls">
        <Models />
        <Judges />
        <DatasetChooser label="Examples from" value={dataset ?? ''} onChange={chooseExamples} />
        <Sampling />
        <HubFold />
      </div>
      <Memory />
    </div>
  );
}
