/** The ways into the Evaluate screen from the rest of the app. A file that is refused leaves the form as it was. */
import { messageOf } from '../../base/errors.ts';
import { evalJsonText } from '../../eval/eval-json.ts';
import type { EvalDraft } from '../../workers/evaluations/protocol.ts';
import { download } from '../download.ts';
import { goTo } from '../state/screen.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { readEvalConfig, setEvalDraft, useEvalForm } from './form.ts';
import { useRewardCheck } from './rewards/checking.ts';

function showError(error: unknown): void {
  useEvalForm.setState({ error: messageOf(error) });
}

function showModels(): void {
  useRewardCheck.setState({ isShown: false });
  goTo('evaluate');
}

export async function receiveEvalConfig(file: File): Promise<void> {
  await readEvalConfig(file).then(setEvalDraft, showError);
  showModels();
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
  download(name, new Blob([evalJsonText(json)], { type: 'application/json' }));
}

export async function downloadCheckpointConfig(model: string): Promise<void> {
  downloadDraft(await checkpointDraft(model));
}
