/** `rollout train`. Every input is checked before the run's folder is touched. */
import { join } from 'node:path';
import { InputError } from '../../base/errors.ts';
import { layersAsBegun } from '../../config/earlier-presets.ts';
import { checkTrainable, resolveConfig } from '../../runs/config/resolve.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { CONFIG_FILE, METHOD_FILES } from '../../runs/folder/logs.ts';
import { configLayers, type ConfigOptions } from '../config-options.ts';
import { checkLogs } from '../disk-store.ts';
import { checkWritable } from '../folder.ts';
import { withPrinciplesFile } from '../principles.ts';
import { resumePoint, withNewPlaces, withWayBack } from '../resume.ts';
import { withRewardFiles, type RewardOptions } from '../rewards.ts';
import { RunFolder, type Opening } from '../run-folder.ts';
import { withSlotsFile } from '../tables.ts';
import { printResult, say } from '../terminal.ts';

export interface TrainOptions extends ConfigOptions, RewardOptions {
  readonly output: string;
  readonly resume?: boolean;
}

async function refuseUsedFolder(folder: RunFolder, more: readonly string[] = []): Promise<void> {
  const found = await folder.firstRunFile(more);
  if (found === undefined) return;
  if (!folder.isOurs) {
    throw new InputError(
      `${folder.path}: a run would write over ${found}, which rollout train did not write. Choose another --output.`,
    );
  }
  throw new InputError(
    `${folder.path}: the folder already holds a run (it has ${found}). Add --resume to go on with it, or choose another --output.`,
  );
}

async function readConfig(options: TrainOptions, folder: RunFolder, saved?: TrainConfig): Promise<TrainConfig> {
  const { preset, config: file } = options;
  const own = join(folder.path, CONFIG_FILE);
  const given = await configLayers(preset ? options : { ...options, config: file ?? (saved && own) });
  const layers = preset && saved ? layersAsBegun(saved, preset, given.slice(1)) : given;
  // A key that the command leaves out stays as the run began, whatever its default has become.
  const { config, notices } = resolveConfig(saved ? [{ source: own, values: saved }, ...layers] : layers);
  notices.forEach(say);
  checkTrainable(config, layers[0].source);
  return withSlotsFile(await withPrinciplesFile(await withRewardFiles(config)));
}

export async function train(options: TrainOptions): Promise<void> {
  const folder = new RunFolder(options.output);
  const resumes = options.resume === true && folder.isOurs;
  await (resumes ? folder.lock() : refuseUsedFolder(folder));
  await checkWritable(folder.path);
  const saved = resumes ? await folder.read() : undefined;
  const given = await readConfig(options, folder, saved?.config);
  const config = saved ? withNewPlaces(saved.config, given) : given;
  if (options.resume && !saved) say(`${folder.path} holds no run, so a new one starts.`);
  const start = saved ? await resumePoint(folder, saved, config) : 'start';
  if (start === 'finished') {
    say(`${folder.path}: this run has finished. To make it longer, add --set max_steps=N.`);
    return printResult(folder.finalPath);
  }

  const ownFiles = ['evo-pi', 'verifiable-rl'].includes(config.method) ? METHOD_FILES : [];
  const opening: Opening = {
    folder,
    config,
    saved,
    from: start === 'start' ? undefined : start,
    async beforeWriting() {
      await folder.lock();
      await (saved ? checkLogs(folder) : refuseUsedFolder(folder, ownFiles));
    },
  };
  try {
    if (isTableRun(config)) await (await import('./train-table.ts')).trainTable(opening);
    else await (await import('./train-model.ts')).trainModel(opening, options);
  } catch (error) {
    throw start === 'start' ? error : await withWayBack(error, folder, start);
  }
}
