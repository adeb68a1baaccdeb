/** From a run's config to its tables, slots, supervisor and text embedder. transformers.js loads only for a text column. */
import { InputError, messageOf } from '../../../base/errors.ts';
import { STARTER } from '../../../base/starters.ts';
import { checked } from '../../../model/file-contents.ts';
import { endpointJudge } from '../../../rewards/judge/endpoint.ts';
import { localJudge } from '../../../rewards/judge/local.ts';
import { JUDGE_POSITIONS } from '../../../rewards/judge/open.ts';
import { openReader } from '../../../rewards/judge/reader.ts';
import type { AskModel } from '../../../rewards/judge/types.ts';
import type { Resources, TrainingInputs } from '../../training.ts';
import { LLMActionSupervisor } from '../llm-supervisor.ts';
import { CLINIC_SLOTS, clinicTable } from '../tables/clinic.ts';
import type { Embed } from '../tables/encoding.ts';
import type { RunInputs } from '../tables/prepare.ts';
import { readCaseTable, type ReadTable } from '../tables/read.ts';
import { slotsSchema } from '../tables/slots-file.ts';
import type { TableSlot } from '../types.ts';
import { tableSettings, type TableRunConfig } from './config.ts';

/** Nothing is at this address: the library's requests are answered from `files`. */
const ORIGIN = 'https://model.invalid/';

async function open(model: string, host: Resources): Promise<(text: string) => Promise<Float32Array>> {
  // A trained model knows its encoder only by name, so the cached one must stay.
  const [{ env, pipeline }, files] = await Promise.all([
    host.transformers(),
    host.resolveModel(model, undefined, true),
  ]);
  let fault: unknown;
  const fetch = async (url: string | URL): Promise<Response> => {
    const source = await files.open(new URL(url).pathname.replace(/^\/+/, '')).catch((error: unknown) => {
      throw (fault = error);
    });
    if (!source) return new Response(null, { status: 404 });
    const bytes = (await source.read(0, source.size)).slice();
    return new Response(bytes, { headers: { 'content-length': String(source.size) } });
  };
  Object.assign(env, {
    fetch,
    remoteHost: ORIGIN,
    remotePathTemplate: '',
    allowLocalModels: false,
    useBrowserCache: false,
  });
  try {
    const name = `studio/${files.name.replace(/[^\w]+/g, '_')}`;
    const extract = await pipeline('feature-extraction', name, { dtype: 'q8' });
    return async (text) =>
      Float32Array.from((await extract(text, { pooling: 'mean', normalize: true })).data as Float32Array);
  } catch (error) {
    if (fault instanceof InputError) throw fault;
    throw new InputError(
      `vrl_embedding_model: ${files.name} is not an ONNX embedding model that can be used (${messageOf(error)}).`,
    );
  }
}

/** One text at a time: quantised activations depend on the batch, and a text must always get the same vector. */
export function embedder(model: string, host: Resources): Embed {
  let opening: ReturnType<typeof open> | undefined;
  return async (texts) => {
    const embed = await (opening ??= open(model, host)).catch((error: unknown) => {
      opening = undefined;
      throw error;
    });
    const vectors: Float32Array[] = [];
    for (const text of texts) {
      host.onProgress({ phase: 'embedding text', done: vectors.length, total: texts.length });
      vectors.push(await embed(text));
    }
    return vectors;
  };
}

interface StudioInputs extends RunInputs {
  readonly supervisor?: LLMActionSupervisor;
  readonly notices: readonly string[];
}

export async function tableNamed(
  name: string,
  open: Resources['openTable'],
  expected: readonly string[] = [],
): Promise<ReadTable> {
  return name === STARTER ? { ...clinicTable(), notices: [] } : readCaseTable(await open(name), expected);
}

/** Undefined leaves each column a slot of its own. */
export function slotsOf(config: Pick<TableRunConfig, 'vrl_slots' | 'dataset_name'>): readonly TableSlot[] | undefined {
  const { vrl_slots: slots, dataset_name: name } = config;
  if (typeof slots === 'string') throw new InputError(`vrl_slots names the file ${slots}. Drop that file on the page.`);
  return slots ? checked(slotsSchema, slots, 'vrl_slots') : name === STARTER ? CLINIC_SLOTS : undefined;
}

async function supervising(name: string, config: TableRunConfig, access: TrainingInputs): Promise<AskModel> {
  const { vrl_supervisor_url: baseUrl, gpu_memory_gib: budget } = config;
  if (baseUrl) return endpointJudge({ baseUrl, model: name, role: 'supervisor', key: () => access.judgeKey(baseUrl) });
  const reader = await openReader(access.openModel, name, budget, JUDGE_POSITIONS);
  return localJudge(await reader(await access.requestGpu()));
}

export async function inputsFor(config: TableRunConfig, access: TrainingInputs): Promise<StudioInputs> {
  const { dataset_name: name, eval_dataset_name: heldOutName, vrl_label: label, vrl_supervisor: supervisor } = config;
  const slots = slotsOf(config);
  const expected = [...(label === null ? [] : [label]), ...(slots?.flatMap(({ columns }) => columns) ?? [])];
  const train = await tableNamed(name, access.openTable, expected);
  const heldOut = heldOutName ? await tableNamed(heldOutName, access.openTable, train.columns) : undefined;
  return {
    train,
    heldOut,
    slots,
    settings: tableSettings(config),
    embed: embedder(config.vrl_embedding_model, access),
    supervisor: supervisor
      ? new LLMActionSupervisor([{ name: supervisor, complete: await supervising(supervisor, config, access) }])
      : undefined,
    notices: [...train.notices, ...(heldOut?.notices ?? [])],
  };
}
