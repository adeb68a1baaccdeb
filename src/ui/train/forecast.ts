/** What the form's run would cost, kept up to date beside the form and never in the way of Train. */
import { useEffect } from 'react';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Draft, RunForecast } from '../../workers/config/protocol.ts';
import { panelOf } from '../methods/panels.ts';
import { sameSource, useDraft } from '../state/draft.ts';
import { useLibrary } from '../state/library.ts';
import { useStoredModels } from '../state/models.ts';
import { currentStep, isActive, type RunRecord } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { currentSpeed, keepSpeed, useGpuBusy, useSpeed } from './speed.ts';

/** Fewer steps are mostly the compiling of shaders. */
const LEAST_STEPS_TO_LEARN_FROM = 10;

interface ForecastState {
  /** Of the last config that has had one, so that the line does not blink while the next is made. */
  readonly forecast?: RunForecast;
  /** The form that it was made for, and the config that this resolved to. */
  readonly draft?: Draft;
  readonly of?: TrainConfig;
  readonly error?: string;
}

const useForecast = create<ForecastState>(() => ({}));

/** A forecast may lag behind a number that is being typed, but never speaks for another preset, file or model. */
export function forecastFor({ draft, resolved } = useDraft.getState(), made = useForecast.getState()): ForecastState {
  const isSame = sameSource(draft, made.draft) && made.of?.model_name_or_path === resolved?.config.model_name_or_path;
  return isSame ? made : {};
}

export function useFormForecast(): ForecastState {
  return forecastFor(useDraft(), useForecast());
}

export function forecastOf(config: TrainConfig, askHub = false): Promise<RunForecast> {
  return studio.call((api) => api.forecastRun(config, { ...origins(), speed: currentSpeed(config.device), askHub }));
}

let latest = 0;

export async function refreshForecast(askHub = false): Promise<void> {
  const { reviewed: draft, resolved } = useDraft.getState();
  const chosen = resolved?.config;
  const config = panelOf(chosen).hasEstimate ? chosen : undefined;
  const turn = ++latest;
  const next = await (config && forecastOf(config, askHub))?.then(
    (forecast): ForecastState => ({ forecast, draft, of: config }),
    // What fails unasked will fail again, with its message, when Train is pressed.
    (error: unknown): ForecastState => (askHub ? { ...useForecast.getState(), error: messageOf(error) } : {}),
  );
  if (turn === latest) useForecast.setState(next ?? {}, true);
}

export function useForecasting(): void {
  const config = useDraft((state) => state.resolved?.config);
  const speed = useSpeed();
  const busy = useGpuBusy();
  const library = useLibrary((state) => state.datasets);
  const models = useStoredModels();
  useEffect(() => void refreshForecast(), [config, speed, busy, library, models]);
}

/** The pace of a run's latest steps, over what was forecast for them, corrects the next forecast for that model. */
async function learnFrom(run: RunRecord, stepSeconds: number): Promise<void> {
  const { pace } = await forecastOf(run.info.config);
  const speed = currentSpeed();
  if (!pace || !speed) return;
  keepSpeed({ ...speed, corrections: { ...speed.corrections, [pace.shape]: stepSeconds / pace.stepSeconds } });
}

let timed: { readonly id: number; readonly firstStep: number; stepSeconds?: number } | undefined;

useRun.subscribe(({ run }) => {
  if (!run || !isActive(run) || !panelOf(run.info.config).hasEstimate) {
    if (run && run.id === timed?.id && timed.stepSeconds) learnFrom(run, timed.stepSeconds).catch(() => undefined);
    timed = undefined;
    return;
  }
  const step = currentStep(run);
  if (timed?.id !== run.id) timed = { id: run.id, firstStep: step };
  const stepSeconds = run.secondsLeft / (run.info.totalSteps - step);
  if (step - timed.firstStep >= LEAST_STEPS_TO_LEARN_FROM && stepSeconds > 0) timed.stepSeconds = stepSeconds;
});
