/** A finished run as an example for the app: a run's zip with its numbers, and with no weights, rows, replies or paths. */
import { readdir, readFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { InputError } from '../../src/base/errors.ts';
import { inputFile } from '../../src/cli/input-file.ts';
import { differingKeys, settingTitle } from '../../src/config/diff.ts';
import { isMapping } from '../../src/config/fields.ts';
import { PRESETS } from '../../src/methods/registry.ts';
import { bytesOfFiles } from '../../src/model/in-memory.ts';
import { presetLayer } from '../../src/runs/config/layers.ts';
import { resolveConfig } from '../../src/runs/config/resolve.ts';
import { configToYaml } from '../../src/runs/config/yaml.ts';
import { FINAL_FOLDER } from '../../src/runs/folder/checkpoint.ts';
import { CONFIG_FILE, HELD_OUT_FILE, METRICS_FILE, ROUNDS_FILE, WARM_UP_FILE } from '../../src/runs/folder/logs.ts';
import { readRunFile, RUN_FILE, runFile } from '../../src/runs/folder/run-file.ts';
import { backEndOf, configIn } from './runs.ts';

/** A preset leaves these to the user. A run that differs from it in any other key is a baseline, and its title says how. */
const INCIDENTAL =
  /^(seed|device|gpu_memory_gib|kernel_variants|dataset_name|eval_dataset_name|save_\w+|evo_(judge|editor)(_url)?)$/;
const LONGEST_NAME = 60;
/** So that the same run gives the same bytes. */
const MODIFIED = new Date(2000, 0);

/** Text is kept only if it is part of a metric's name. A list that has any other is emptied. */
function withoutText(value: unknown, names: ReadonlySet<string>): unknown {
  if (typeof value === 'string') return names.has(value) ? value : undefined;
  if (Array.isArray(value)) {
    const kept = value.map((item) => withoutText(item, names));
    return JSON.stringify(kept) === JSON.stringify(value) ? value : [];
  }
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withoutText(inner, names)]));
}

/** Its last folder and its name. */
function withoutPlace(path: string): string {
  return isAbsolute(path) || path.startsWith('.') ? path.split(/[\\/]/).slice(-2).join('/') : path;
}

export async function recording(preset: string, folder: string): Promise<{ name: string; zip: Uint8Array }> {
  const entries = await readdir(folder);
  if (!entries.includes(FINAL_FOLDER)) throw new InputError(`${folder}: this run has not finished.`);
  const config = await configIn(folder);
  if (config.init_weights_from) throw new InputError(`${folder}: a fork's logs lack the steps that came before it.`);
  const changed = differingKeys([resolveConfig([presetLayer(preset)]).config, config]).filter(
    (key) => !INCIDENTAL.test(key),
  );
  const changes = settingTitle(Object.fromEntries(changed.map((key) => [key, config[key]])));

  const linesOf = async (log: string): Promise<object[]> =>
    entries.includes(log)
      ? (await readFile(join(folder, log), 'utf8'))
          .split('\n')
          .flatMap((line) => (line ? (JSON.parse(line) as object) : []))
      : [];
  const names = new Set((await linesOf(METRICS_FILE)).flatMap(Object.keys).flatMap((name) => name.split('/')));
  const { total_steps, train_rows, held_out_rows } = await readRunFile(await inputFile(join(folder, RUN_FILE)));
  const facts = runFile({
    ...{ total_steps, train_rows, held_out_rows, working_directory: '.', data_sha256: '', notices: [] },
    title: `Recorded: ${PRESETS[preset].title}${changes && `, with ${changes}`}`,
    recorded_with: await backEndOf(folder),
  });
  const shown = {
    ...config,
    dataset_name: withoutPlace(config.dataset_name),
    evo_judge_url: null,
    evo_editor_url: null,
  };
  for (const key of ['eval_dataset_name', 'evo_judge', 'evo_editor'] as const) shown[key] &&= withoutPlace(shown[key]);
  const files: Record<string, Uint8Array> = {
    ...(await bytesOfFiles([facts])),
    [CONFIG_FILE]: strToU8(configToYaml(shown)),
  };
  for (const log of [METRICS_FILE, WARM_UP_FILE, HELD_OUT_FILE]) {
    files[log] = strToU8((await linesOf(log)).map((line) => `${JSON.stringify(withoutText(line, names))}\n`).join(''));
  }
  // An editor's reasons may quote the rows that it was shown. So may its principles: read them before they ship.
  const rounds = (await linesOf(ROUNDS_FILE)).map(
    (line) => `${JSON.stringify(line, (key, value: unknown) => (key === 'reason' ? '' : value))}\n`,
  );
  if (rounds.length > 0) files[ROUNDS_FILE] = strToU8(rounds.join(''));
  return {
    name: `${preset}${changes && `.${changes.replace(/\W+/g, '-').replace(/-$/, '').slice(0, LONGEST_NAME)}`}.zip`,
    zip: zipSync(files, { level: 9, mtime: MODIFIED }),
  };
}
