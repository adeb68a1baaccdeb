/** The question under way, its answers, and when the models' GPU memory is given back. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import type { Connection } from '../../workers/connect.ts';
import type { Answers, AskRequest, Choice, PlaygroundWorker } from '../../workers/playground/protocol.ts';
import { connectPlayground } from '../../workers/studio/connect.ts';
import { mayRunReward } from '../rewards/consent.ts';
import { useRun } from '../state/run.ts';
import { useScreen } from '../state/screen.ts';
import { origins, useJudgeKeys } from '../state/settings.ts';
import { DEFAULT_SAMPLES, inheritedFor, questionIn, typedRow, useForm, useFound, usePictures } from './form.ts';

/** Choosing another checkpoint on the Runs screen should not cost a reload of its base. */
const AWAY_MILLISECONDS = 60_000;
const IDLE_MILLISECONDS = 10 * 60_000;

export interface Asked extends Pick<AskRequest, 'row' | 'samples'> {
  readonly isAgainstBase: boolean;
}

interface AskingState {
  readonly status?: 'answering' | 'stopping' | 'stopped' | 'answered';
  readonly asked?: Asked;
  readonly answers?: Answers;
  readonly error?: string;
  readonly gpuBytes: number;
}

export const useAsking = create<AskingState>(() => ({ gpuBytes: 0 }));

let worker: Connection<PlaygroundWorker> | undefined;
let unloadTimer: number | undefined;

export function isBusy({ status }: AskingState): boolean {
  return status === 'answering' || status === 'stopping';
}

function dropWorker(error: Error): void {
  worker?.close();
  worker = undefined;
  useAsking.setState({ error: error.message, gpuBytes: 0 });
}

export async function unload(): Promise<void> {
  clearTimeout(unloadTimer);
  // A worker that has gone holds nothing.
  const isGivenBack = await worker?.call((api) => api.unload()).catch(() => true);
  if (!isGivenBack && !isBusy(useAsking.getState())) {
    worker?.close();
    worker = undefined;
  }
  useAsking.setState({ gpuBytes: 0 });
}

function unloadLater(): void {
  clearTimeout(unloadTimer);
  const delay = useScreen.getState() === 'playground' ? IDLE_MILLISECONDS : AWAY_MILLISECONDS;
  if (useAsking.getState().gpuBytes > 0) unloadTimer = window.setTimeout(() => void unload(), delay);
}

useScreen.subscribe(unloadLater);
useRun.subscribe(({ starting }, before) => void (starting && !before.starting && unload()));

function numberOf(typed: string | undefined): number | undefined {
  return typed ? Number(typed) : undefined;
}

async function requestFor(choice: Choice): Promise<AskRequest & Asked> {
  const { problem = '', example, samples, temperature, maxTokens, hasGrammar, systemPrompt } = useForm.getState();
  const { own: pictures } = usePictures.getState();
  const { base } = await inheritedFor(choice);
  const other = choice.other ?? base ?? '';
  const isTyped = !example || questionIn(example) !== problem || pictures !== undefined;
  const told = useFound.getState().inherited?.departures ?? [];
  return {
    ...origins(),
    ...choice,
    other,
    isAgainstBase: other === base,
    row: isTyped ? typedRow(problem, example) : example,
    isTyped,
    judgeKeys: Object.fromEntries(told.map(({ url }) => [url, useJudgeKeys.getState().keys[url] ?? ''])),
    pictures,
    samples: numberOf(temperature) === 0 ? 1 : (numberOf(samples) ?? DEFAULT_SAMPLES),
    overrides: {
      seed: crypto.getRandomValues(new Uint32Array(1))[0],
      temperature: numberOf(temperature),
      max_completion_length: numberOf(maxTokens),
      constrained_decoding: hasGrammar,
      system_prompt: systemPrompt,
    },
  };
}

export async function ask(choice: Choice): Promise<void> {
  if (isBusy(useAsking.getState())) return;
  clearTimeout(unloadTimer);
  useAsking.setState({ status: 'answering', error: undefined, answers: undefined });
  let isOver = false;
  try {
    const request = await requestFor(choice);
    const { row, samples, isAgainstBase } = request;
    const asked = { row, samples, isAgainstBase };
    // Updates come by another port than the result, and may arrive after it.
    const show = (answers: Answers): void =>
      void (isOver || useAsking.setState({ asked, answers, gpuBytes: answers.gpuBytes }));
    if (useAsking.getState().status === 'stopping') return;
    worker ??= connectPlayground(dropWorker);
    show(await worker.call((api) => api.ask(request, proxy(show), proxy(mayRunReward))));
  } catch (error) {
    useAsking.setState(({ error: crash }) => ({ error: crash ?? messageOf(error), answers: undefined }));
  } finally {
    isOver = true;
    useAsking.setState(({ status }) => ({ status: status === 'stopping' ? 'stopped' : 'answered' }));
    unloadLater();
  }
}

export function stop(): void {
  useAsking.setState({ status: 'stopping' });
  // `ask` reports a worker that has gone.
  worker?.call((api) => api.stop()).catch(() => undefined);
}
