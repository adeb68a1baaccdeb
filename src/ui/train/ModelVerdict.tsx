import { useState, type ReactElement } from 'react';
import type { ModelSwitch } from '../../runs/estimate/switch.ts';
import type { RunForecast } from '../../workers/config/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Segments } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { formatBytes } from '../format.ts';
import { setValues, useDraft } from '../state/draft.ts';
import { ConfigDiff } from './ConfigDiff.tsx';
import { verdictText } from './ModelPicker.tsx';
import { refreshForecast, useFormForecast } from './forecast.ts';

function labelOf({ config, changes }: ModelSwitch): string {
  const name = config.model_name_or_path.replace(/^.*\/|-Instruct$/g, '');
  return changes.model_name_or_path ? name : `${name} with LoRA`;
}

function Switches({ forecast: { config, switches } }: { readonly forecast: RunForecast }): ReactElement {
  const [label, setLabel] = useState('');
  const reviewed = useDraft(({ draft, reviewed, resolved }) => (draft === reviewed ? resolved?.config : undefined));
  const upToDate = useFormForecast().of === reviewed;
  const chosen = switches.find((option) => labelOf(option) === label) ?? switches[0];
  const options = Object.fromEntries(switches.map(labelOf).map((each) => [each, each]));
  const configs = [
    { title: 'Now', config },
    { title: 'After the switch', config: chosen.config },
  ];
  return (
    <>
      <header className="row">
        <Segments
          className="grow"
          label="A model that fits"
          value={labelOf(chosen)}
          options={options}
          onChange={setLabel}
        />
        <Button look="primary" disabled={!upToDate} onClick={() => setValues(chosen.changes, { isSwitch: true })}>
          Switch to {labelOf(chosen)}
        </Button>
      </header>
      <p className="hint">
        It needs at least {formatBytes(chosen.verdict.leastBytes)}. Your method, rewards and data stay as they are.
      </p>
      <ConfigDiff configs={configs} reasons={chosen.reasons} />
    </>
  );
}

/** The memory verdict and, for a model that does not fit, the ways out. */
export function ModelVerdict(): ReactElement | null {
  const { forecast, error } = useFormForecast();
  if (!forecast) return null;
  const { config, verdict, switches } = forecast;
  const name = config.model_name_or_path;
  return (
    <section className="stack" aria-label="Memory">
      <h3>Model</h3>
      {verdict && (
        <Notice tone={verdict.fits ? 'info' : 'warning'}>
          {name} {verdictText(verdict)}
          {!verdict.fits && ' If your GPU has more, raise GPU memory under More settings.'}
        </Notice>
      )}
      {!verdict && (
        <Notice tone="warning">
          <p>
            {error ??
              (name
                ? `${name} is not in this browser, so its size is unknown.`
                : 'No model is named. Choose one in the form.')}
          </p>
          {name.includes('/') && (
            <Button onClick={() => void refreshForecast(true)}>Read its config from the Hub</Button>
          )}
        </Notice>
      )}
      {switches.length > 0 && <Switches forecast={forecast} />}
      {verdict?.fits === false && switches.length === 0 && <p>No model that the app knows fits this budget either.</p>}
    </section>
  );
}
