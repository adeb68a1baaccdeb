/** The file beside a run's weights that lets them be used alone. PEFT and transformers pass it over. */
import { z } from 'zod';
import type { ByteSource, OutputFile } from '../../base/bytes.ts';
import { ignoreInputError } from '../../base/errors.ts';
import { KNOWN_RULES } from '../../data/keys.ts';
import { configKeys, type TrainConfig } from '../../methods/registry.ts';
import { readText, readVersioned, versionedFile } from '../../model/file-contents.ts';
import type { ModelFiles } from '../../model/types.ts';
import type { PromptSpec } from '../../tasks/task.ts';
import { resolveConfig } from '../config/resolve.ts';
import { parseConfigYaml } from '../config/yaml.ts';
import type { DataRecord } from './data-digest.ts';
import { BEFORE_THEIR_KEYS, CONFIG_FILE } from './logs.ts';

export const TRAINED_WITH_FILE = 'rollout_studio.json';

const VERSION = 1;

/** A folder from before this file existed has only its config. */
export interface TrainedWith extends Partial<PromptSpec> {
  readonly config: TrainConfig;
  readonly step?: number;
  readonly data?: DataRecord;
}

const schema = z.object({
  step: z.int().nonnegative().optional(),
  system_prompt: z.string().optional(),
  labels: z.array(z.string()).optional(),
  config: z.looseObject({}),
  data: z.object({ data_rules: z.literal(KNOWN_RULES), case_hashes: z.string().optional() }).optional(),
});

export function trainedWithFile({ config, step, systemPrompt, labels, data }: TrainedWith): OutputFile {
  return versionedFile(TRAINED_WITH_FILE, VERSION, { step, system_prompt: systemPrompt, labels, config, data });
}

/**
 * An export is shared, and with the rows' hashes anyone could test whether a row was trained on.
 * A merge holds the rounded base plus the update. Rounding the sum to 4 bits again would bury the update.
 */
export function exportedWithFile(trainedWith: TrainedWith, format: 'adapter' | 'merged'): OutputFile {
  const config = { ...trainedWith.config, ...(format === 'merged' && { load_in_4bit: false }) };
  const data = trainedWith.data && { data_rules: trainedWith.data.data_rules };
  return trainedWithFile({ ...trainedWith, config, data });
}

async function readOlderConfig(source: ByteSource): Promise<TrainedWith | undefined> {
  const layer = parseConfigYaml(await readText(source), source.name);
  return layer.lines?.has('format_pattern') ? { config: resolveConfig([BEFORE_THEIR_KEYS, layer]).config } : undefined;
}

/** Undefined for weights that the studio did not train. */
export async function readTrainedWith(files: ModelFiles): Promise<TrainedWith | undefined> {
  const source = await files.open(TRAINED_WITH_FILE);
  if (!source) {
    const older = await files.open(CONFIG_FILE);
    // Other trainers leave a config.yaml beside their weights too, and theirs is no fault.
    return older && readOlderConfig(older).catch(ignoreInputError);
  }
  const {
    system_prompt: systemPrompt,
    config: saved,
    step,
    labels,
    data,
  } = await readVersioned(source, VERSION, schema);
  // A later studio may add keys for training without changing what the weights need.
  const values = Object.fromEntries(Object.keys(configKeys).map((key) => [key, saved[key]]));
  const { config } = resolveConfig([BEFORE_THEIR_KEYS, { source: source.name, values }]);
  return { config, step, systemPrompt, labels, data };
}
