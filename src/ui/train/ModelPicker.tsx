/** The form's model: its name, whether it fits, and where its weights and settings came from. */
import { useEffect, useState, type ReactElement } from 'react';
import { isStarterModel } from '../../base/starters.ts';
import { PRESETS } from '../../methods/registry.ts';
import type { MemoryVerdict } from '../../runs/estimate/memory.ts';
import type { Suggestion } from '../../runs/estimate/suggestions.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { counted, formatBytes } from '../format.ts';
import { ModelChooser } from '../models/ModelChooser.tsx';
import { setValues, useDraft, useTextField } from '../state/draft.ts';
import { trainOn } from '../state/models.ts';
import { studio } from '../state/studio.ts';
import { openReport, undoSwitch } from './config-file.ts';
import { useFormForecast } from './forecast.ts';
import { currentSpeed, useSpeed } from './speed.ts';

const SETTLED_MILLISECONDS = 300;

/** Judged by the form's settings and this machine's budget. The list stays while the form has a fault. */
function useSuggestions(): readonly Suggestion[] {
  const config = useDraft((state) => state.resolved?.config);
  const speed = useSpeed();
  const [suggestions, setSuggestions] = useState<readonly Suggestion[]>([]);
  useEffect(() => {
    if (!config) return undefined;
    // The worker has the form's own checks to answer first. A config that cannot be planned says so when Train is pressed.
    const timer = setTimeout(() => {
      studio
        .call((api) => api.suggestModels(config, currentSpeed(config.device)))
        .then(setSuggestions, () => undefined);
    }, SETTLED_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [config, speed]);
  return suggestions;
}

function optionOf({ id, weightBytes, licence, isGated, fits }: Suggestion): [string, string] {
  const fit = fits === 'as set' ? 'fits' : fits ? `fits ${fits}` : 'too large';
  return [id, [id.split('/')[1], formatBytes(weightBytes), isGated ? `${licence}, gated` : licence, fit].join(' · ')];
}

export function ModelPicker(): ReactElement {
  const name = useTextField('model_name_or_path');
  const presetModel = useDraft(({ draft }) =>
    draft.base || draft.isOwnTask ? undefined : PRESETS[draft.preset]?.values.model_name_or_path,
  );
  const suggestions = useSuggestions();
  const maySuitStarter = isStarterModel(name) || /\/(final|checkpoint-\d+)$/.test(name);

  return (
    <div className="form-section">
      <ModelChooser
        label="Model"
        value={name}
        suggested={suggestions.map(optionOf)}
        onChange={(model) => void trainOn(model)}
      />
      {suggestions.some(({ id, isGated }) => isGated && id === name) && (
        <p className="hint">
          It is gated. Accept its terms on{' '}
          <a className="link" href={`https://huggingface.co/${name}`} target="_blank" rel="noreferrer">
            its page
          </a>
          , and give a token under Hub.
        </p>
      )}
      {!maySuitStarter && isStarterModel(presetModel ?? '') && (
        <p className="hint">
          This preset's numbers suit the starter. For a real model, begin from a real model's preset.
        </p>
      )}
      {isStarterModel(name) && presetModel !== undefined && presetModel !== name && (
        <p className="hint">The starter knows only the prompts of its own presets, and may not follow this one.</p>
      )}
    </div>
  );
}

export function verdictText({ fits, leastBytes, budgetBytes }: MemoryVerdict): string {
  const numbers = `at least ${formatBytes(leastBytes)} of GPU memory, and the budget is ${formatBytes(budgetBytes)}`;
  return `${fits ? 'fits' : 'does not fit'}: this run needs ${numbers}.`;
}

export function ModelNotes(): ReactElement {
  const { forecast } = useFormForecast();
  const switched = useDraft(({ draft }) => draft.edits.filter(({ isSwitch }) => isSwitch).length);
  const start = useDraft((state) => state.resolved?.config.init_weights_from);
  return (
    <>
      {forecast?.verdict?.fits === false && (
        <Notice tone="warning">
          <p>
            {forecast.config.model_name_or_path} {verdictText(forecast.verdict)}
          </p>
          <Button onClick={() => openReport()}>See what would fit</Button>
        </Notice>
      )}
      {switched > 0 && (
        <div className="row model-note">
          <p className="grow hint">{counted(switched, 'setting')} changed to fit and learn.</p>
          <Button look="quiet" aria-label="Undo the switch" onClick={undoSwitch}>
            Undo
          </Button>
        </div>
      )}
      {start && (
        <div className="row model-note">
          <p className="grow hint">Starts from the weights of {start}.</p>
          <Button
            icon="close"
            label="Start from the base model"
            onClick={() => setValues({ init_weights_from: null })}
          />
        </div>
      )}
    </>
  );
}
