/** A model's folder: `meta.json` as upstream writes it, plus our keys, and a safetensors file for each network. */
import { z } from 'zod';
import { textFile, type ByteSource, type OutputFile } from '../../../base/bytes.ts';
import { InputError } from '../../../base/errors.ts';
import { readJson } from '../../../model/file-contents.ts';
import { openSafetensors, readAll, safetensorsFile } from '../../../model/safetensors.ts';
import type { ModelFiles } from '../../../model/types.ts';
import { resolveConfig, storedConfig } from '../config.ts';
import { ConfigError } from '../errors.ts';
import { checkedSlots, layoutOf } from '../slots.ts';
import type { DeviceChoice } from '../types.ts';
import { stateDictOf, weightsFrom, widthsOf, type Fitted } from '../weights.ts';
import { networksIn } from './state-dicts.ts';

export interface SavedModel {
  readonly fitted: Fitted;
  readonly device: DeviceChoice;
  readonly randomState: number | null;
}

export const META_FILE = 'meta.json';
const META_VERSION = 1;
const UPSTREAM_WEIGHTS = 'model.pt';
const ROLES = ['policy', 'classifier'] as const;

const metaSchema = z.object({
  format_version: z.int().max(META_VERSION, 'written by a newer Rollout Studio. Update it.').optional(),
  slot_names: z.array(z.string()),
  slot_dims: z.record(z.string(), z.number()),
  slot_costs: z.array(z.number()).optional(),
  config: z.looseObject({}).default({}),
  device: z.string().default('cpu'),
  backend: z.string().optional(),
  random_state: z.number().multipleOf(1).nullable().default(null),
});

export async function neededFile(files: ModelFiles, path: string): Promise<ByteSource> {
  const source = await files.open(path);
  if (!source) throw new InputError(`${files.name}: there is no ${path}.`);
  return source;
}

export function savedModelFiles({ fitted, device, randomState }: SavedModel): OutputFile[] {
  const { layout, config } = fitted;
  const meta: z.input<typeof metaSchema> = {
    format_version: META_VERSION,
    slot_names: [...layout.names],
    slot_dims: Object.fromEntries(layout.names.map((name, slot) => [name, layout.widths[slot]])),
    slot_costs: [...layout.costs],
    config: storedConfig(config),
    // This one is PyTorch's.
    device: 'cpu',
    backend: device,
    random_state: randomState,
  };
  const widths = widthsOf(layout, config);
  return [
    textFile(META_FILE, `${JSON.stringify(meta, null, 2)}\n`),
    ...ROLES.map((role) => safetensorsFile(`${role}.safetensors`, stateDictOf(fitted[role], widths[role]))),
  ];
}

function describedBy(meta: z.output<typeof metaSchema>, fileName: string): Pick<Fitted, 'layout' | 'config'> {
  try {
    const config = resolveConfig(meta.config);
    const slots = meta.slot_names.map((name, slot) => ({
      name,
      width: meta.slot_dims[name] ?? 0,
      cost: meta.slot_costs?.[slot],
    }));
    return { config, layout: layoutOf(checkedSlots(slots, config))! };
  } catch (error) {
    throw error instanceof ConfigError ? new ConfigError(`${fileName}: ${error.message}`) : error;
  }
}

export async function readSavedModel(files: ModelFiles): Promise<SavedModel> {
  const source = await neededFile(files, META_FILE);
  const meta = await readJson(source, metaSchema);
  const { layout, config } = describedBy(meta, source.name);
  // A model that asked for a GPU must still load where there is none.
  const rest = {
    device: (meta.backend ?? meta.device) === 'cpu' ? 'cpu' : 'auto',
    randomState: meta.random_state,
  } as const;

  const upstream = (await files.open('policy.safetensors')) ? undefined : await files.open(UPSTREAM_WEIGHTS);
  if (upstream) return { ...rest, fitted: await networksIn(upstream, layout, config) };
  const network = async (role: (typeof ROLES)[number]): Promise<Float32Array> => {
    const file = await neededFile(files, `${role}.safetensors`);
    return weightsFrom(await readAll(await openSafetensors(file)), widthsOf(layout, config)[role], file.name);
  };
  return {
    ...rest,
    fitted: { layout, config, policy: await network('policy'), classifier: await network('classifier') },
  };
}
