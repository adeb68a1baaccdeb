/** The Evaluate panel's form: an eval config as it is written, the ways to open one, and what the studio worker says of it. */
import { useCallback } from 'react';
import { fileNameOf } from '../../base/bytes.ts';
import { messageOf } from '../../base/errors.ts';
import { bind, evalJsonText, type EvalJson } from '../../eval/eval-json.ts';
import type { DroppedData } from '../../workers/data/protocol.ts';
import type { EvalDraft, EvalReview } from '../../workers/evaluations/protocol.ts';
import { importData } from '../data/importing.ts';
import { download } from '../download.ts';
import { keptInTab } from '../state/kept.ts';
import { useLibrary } from '../state/library.ts';
import { useStoredModels } from '../state/models.ts';
import { useRuns } from '../state/runs.ts';
import { goTo } from '../state/screen.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { useEvaluating } from './progress.ts';

interface FormState {
  readonly draft?: EvalDraft;
  /** Why the last file was refused, or the last start failed. */
  readonly error?: string;
}

export const useEvalForm = keptInTab<FormState>('eval-draft', {}, { partialize: ({ draft }) => ({ draft }) });

export function setEvalDraft(draft: EvalDraft): void {
  useEvalForm.setState({ draft, error: undefined });
}

export function editJson(edit: (json: EvalJson) => EvalJson): void {
  const { draft } = useEvalForm.getState();
  if (draft) setEvalDraft({ ...draft, json: edit(draft.json) });
}

export function readEvalConfig(file: File): Promise<EvalDraft> {
  return studio.call((api) => api.readEvalConfig(file));
}

/** A value of the config, for a text box. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

export function useReview(draft: EvalDraft | undefined): EvalReview | undefined {
  const datasets = useLibrary((state) => state.datasets);
  const models = useStoredModels((state) => state.models);
  const checkpoints = useRuns(({ runs }) => runs?.flatMap((run) => run.checkpoints.map(({ model }) => model)).join());
  const load = useCallback(
    async () => draft && studio.call((api) => api.reviewEvalConfig(draft, origins())),
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the last three only say when to look again.
    [draft, datasets, models, checkpoints],
  );
  const { value, error } = useLoaded(load);
  return error ? { error, notices: [], unbound: [], judgeAddresses: [], jobs: [] } : value;
}

function showError(error: unknown): void {
  useEvalForm.setState({ error: messageOf(error) });
}

function showModels(): void {
  useEvaluating.setState({ subject: undefined });
  goTo('evaluate');
}

export async function receiveEvalConfig(file: File): Promise<void> {
  await readEvalConfig(file).then(setEvalDraft, showError);
  showModels();
}

/** Dropped data is for the eval config that is open. False if none is. */
export function takeData(dropped: DroppedData): boolean {
  const { draft } = useEvalForm.getState();
  if (!draft || useEvaluating.getState().subject !== undefined) return false;
  const isNamed = dropped.files.some(({ name }) => name === fileNameOf(textOf(draft.json[0].dataset_name)));
  importData(dropped, ({ name }) => isNamed || editJson((json) => bind(json, { kind: 'dataset' }, name)));
  return true;
}

export async function exampleFile(name: string): Promise<File> {
  const response = await fetch(`examples/${name}`);
  if (!response.ok) throw new Error(`examples/${name}: the studio's own server answered HTTP ${response.status}.`);
  return new File([await response.blob()], name);
}

export function openExample(name: string): Promise<void> {
  return exampleFile(name).then(receiveEvalConfig, showError);
}

function checkpointDraft(model: string): Promise<EvalDraft> {
  return studio.call((api) => api.checkpointEvalConfig(model, origins()));
}

export async function evaluateCheckpoint(model: string): Promise<void> {
  setEvalDraft(await checkpointDraft(model));
  showModels();
}

export function downloadDraft({ name, json }: EvalDraft): void {
  download(name, evalJsonText(json), 'application/json');
}

export async function downloadCheckpointConfig(model: string): Promise<void> {
  downloadDraft(await checkpointDraft(model));
}
