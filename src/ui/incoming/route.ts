/** Hands each dropped or picked thing to the screen that it is for. */
import type { ModelFolder } from '../../workers/models/protocol.ts';
import { receiveData } from '../data/importing.ts';
import { ALL_PANELS } from '../methods/panels.ts';
import { receiveModel } from '../models/receive.ts';
import { receiveReward } from '../rewards/editor.ts';
import { receiveRun } from '../runs/screen.ts';
import { useScreen } from '../state/screen.ts';
import { reportCrash } from '../state/studio.ts';
import { receiveTrainingYaml } from '../train/config-file.ts';
import { droppedFolder } from './folders.ts';
import { sortIncoming, type Incoming } from './sort.ts';

export function receiveWeights(folder: ModelFolder): void {
  if (!ALL_PANELS.some((panel) => panel.takesFolder?.(folder))) receiveModel(folder);
}

async function isTakenByPanel({ data, own }: Incoming): Promise<boolean> {
  for (const panel of ALL_PANELS) {
    const its = own.get(panel) ?? [];
    if (data.length + its.length > 0 && (await panel.takesData?.(data, its))) return true;
  }
  return false;
}

/** A training config comes first, because it resets the form that the others fill in. */
async function route(files: readonly File[], directories: readonly FileSystemDirectoryEntry[]): Promise<void> {
  const incoming = await sortIncoming(files, await Promise.all(directories.map(droppedFolder)));
  const { trainingConfigs, data, runs, models, rewards, evalConfigs, own, images } = incoming;
  for (const file of trainingConfigs) await receiveTrainingYaml(file);
  for (const run of runs) await receiveRun(run, receiveWeights);
  models.forEach(receiveWeights);
  for (const file of evalConfigs) await (await import('../evaluate/form.ts')).receiveEvalConfig(file);
  const isForScoring =
    data.length > 0 && own.size + trainingConfigs.length === 0 && useScreen.getState() === 'evaluate';
  const isTaken =
    (isForScoring && (await import('../evaluate/form.ts')).takeData({ files: data, images })) ||
    (images.size === 0 && (await isTakenByPanel(incoming)));
  if (data.length > 0 && !isTaken) receiveData({ files: data, images });
  else if (data.length === 0 && images.size > 0 && models.length === 0)
    (await import('../playground/form.ts')).receivePictures([...images.values()]);
  for (const [panel, [file]] of own) await panel.file?.receive?.(file);
  for (const file of rewards) await receiveReward(file);
}

export function receiveFiles(files: readonly File[]): void {
  route(files, []).catch(reportCrash);
}

/** Call it within the drop event: the browser empties `transfer` afterwards. */
export function receiveDrop(transfer: DataTransfer): void {
  const items = [...transfer.items]
    .filter(({ kind }) => kind === 'file')
    .map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  route(
    items.flatMap(({ entry, file }) => (file && !entry?.isDirectory ? [file] : [])),
    items.flatMap(({ entry }) => (entry?.isDirectory ? [entry as FileSystemDirectoryEntry] : [])),
  ).catch(reportCrash);
}
