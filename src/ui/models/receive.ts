/** Takes a dropped or picked model or adapter through its dialog and into storage. */
import { proxy } from 'comlink';
import { messageOf } from '../../base/errors.ts';
import type { AddOutcome, ModelFolder } from '../../workers/models/protocol.ts';
import { leaveOtherKind } from '../data/train-data.ts';
import { openInPlayground } from '../playground/open.ts';
import { askToKeepStorage } from '../state/library.ts';
import { refreshModels, trainOn, useAdding, type Adding, type AddingStage } from '../state/models.ts';
import { useScreen } from '../state/screen.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';

/** The worker copies one folder at a time, so that Cancel can mean only one. */
let copying: Promise<unknown> = Promise.resolve();

class AddDialog {
  private shown?: Adding;

  constructor(private readonly folder: ModelFolder) {}

  /** Resolves with what the user answers. */
  ask(stage: AddingStage): Promise<string | undefined> {
    return new Promise((answer) => this.show({ folder: this.folder.name, stage, answer }));
  }

  add(base?: string): Promise<AddOutcome> {
    const answer = (): void => void studio.call((api) => api.cancelAddModel());
    let isOver = false;
    const onProgress = (fraction?: number): void => {
      if (!isOver) this.show({ folder: this.folder.name, stage: { kind: 'working', fraction }, answer });
    };
    const outcome = copying.then(() => {
      onProgress();
      return studio.call<AddOutcome>((api) => api.addModel(this.folder, base, origins(), proxy(onProgress)));
    });
    copying = outcome.catch(() => undefined);
    // Progress comes by another port, and may arrive late.
    return outcome.finally(() => (isOver = true));
  }

  show(next?: Adding): void {
    const others = useAdding.getState().stack.filter((adding) => adding !== this.shown);
    useAdding.setState({ stack: next ? [...others, next] : others });
    this.shown = next;
  }
}

export async function setUpTraining(name: string): Promise<void> {
  await leaveOtherKind();
  await trainOn(name);
}

/** What the screen in view would have done with the model, where that is beyond doubt. */
function obviousUse(isAdapter: boolean): ((name: string) => unknown) | undefined {
  const screen = useScreen.getState();
  if (screen === 'playground') return openInPlayground;
  return screen === 'train' && !isAdapter ? setUpTraining : undefined;
}

async function receive(dialog: AddDialog, onAdded?: (name: string) => void): Promise<void> {
  let outcome = await dialog.add();
  while (outcome.kind === 'needs-base') {
    const base = await dialog.ask(outcome);
    if (base === undefined) return;
    outcome = await dialog.add(base);
  }
  if (outcome.kind === 'cancelled') return;
  await refreshModels();
  const onReady = onAdded ?? obviousUse(outcome.base !== undefined);
  await (onReady ? onReady(outcome.name) : dialog.ask(outcome));
}

/** `onAdded` gets the name that it was stored under. */
export function receiveModel(folder: ModelFolder, onAdded?: (name: string) => void): void {
  const dialog = new AddDialog(folder);
  askToKeepStorage();
  void receive(dialog, onAdded)
    .catch((error: unknown) => dialog.ask({ kind: 'failed', error: messageOf(error) }))
    .finally(() => dialog.show());
}
