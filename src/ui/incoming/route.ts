/** Hands each dropped or picked thing to the screen that it is for. */
import { receivePrinciples } from '../methods/evo-pi/receive.ts';
import { reportCrash } from '../state/studio.ts';
import { droppedFolder } from './folders.ts';
import { sortIncoming } from './sort.ts';

/** A training config comes first, because it resets the form that the others fill in. */
async function route(files: readonly File[], directories: readonly FileSystemDirectoryEntry[]): Promise<void> {
  const { trainingConfigs, data, runs, models, rewards, evalConfigs, responses, principles, slots, images } =
    await sortIncoming(files, await Promise.all(directories.map(droppedFolder)));
  for (const file of trainingConfigs) await (await import('../train/receive.ts')).receiveTrainingYaml(file);
  for (const run of runs) await (await import('../runs/receive.ts')).receiveRun(run);
  for (const folder of models) (await import('../models/receive.ts')).receiveModel(folder);
  const mayBeTables = images.size === 0 && data.length + slots.length > 0;
  const areTables = mayBeTables && (await (await import('../tables/receive.ts')).receiveIfTables(data, slots));
  if (data.length > 0 && !areTables) (await import('../data/receive.ts')).receiveData({ files: data, images });
  else if (images.size > 0 && models.length === 0)
    (await import('../playground/form.ts')).receivePictures([...images.values()]);
  for (const file of principles) await receivePrinciples(file);
  for (const file of rewards) await (await import('../rewards/receive.ts')).receiveReward(file);
  for (const file of evalConfigs) await (await import('../evaluate/receive.ts')).receiveEvalConfig(file);
  for (const file of responses) (await import('../evaluate/rewards/checking.ts')).receiveResponses(file);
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
