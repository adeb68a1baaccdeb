/** A data set's rows as the Train form's model would be shown them. */
import { InputError } from '../../base/errors.ts';
import type { Dataset, Row } from '../../data/dataset.ts';
import { taskFor, type TrainConfig } from '../../methods/registry.ts';
import { filesWithTemplate } from '../../model/own-template.ts';
import { filesWithOwnTokenizer } from '../../model/pretrained.ts';
import { openTokenizer, tokenizerDefinition } from '../../model/tokenizer.ts';
import type { Tokenizer } from '../../model/types.ts';
import { showing } from '../../model/vision/messages.ts';
import { describeModel } from '../../runs/open-model.ts';
import { baseVersion } from '../../runs/starting-model.ts';
import { localFiles, modelResolver, type ModelAccess } from '../models/sources.ts';
import type { PromptKeys, PromptLengths, PromptView } from './protocol.ts';

const MOST_SAMPLED_ROWS = 2000;
/** Each of them may lie in another stored part. */
const ROWS_PER_READ = 16;
const MOST_BINS = 16;

export interface PromptModel {
  readonly tokenizer: Tokenizer;
  readonly maxPositions: number;
}

/** With the template that a run would use. Fetches no weights. Undefined when it takes the Hub, and `cachedOnly` forbids that. */
export async function openPromptModel(keys: PromptKeys, access: ModelAccess): Promise<PromptModel | undefined> {
  const resolve = modelResolver(access);
  let needsHub = false;
  const noting: typeof resolve = async (wanted, at) => {
    needsHub ||= !(await localFiles(wanted, access));
    return resolve(wanted, at);
  };
  try {
    const forked = keys.init_weights_from ? await noting(keys.init_weights_from) : undefined;
    const { revision } = await baseVersion(keys, { forked });
    const model = await describeModel(keys.model_name_or_path, noting, { revision });
    const base = model.baseFiles ?? model.files;
    const files = forked ? await filesWithOwnTokenizer(base, forked) : base;
    // A model that seems to have no chat template may have one that has not been fetched.
    if (access.cachedOnly && needsHub && !(await tokenizerDefinition(files)).template) return undefined;
    const tokenizer = await openTokenizer(await filesWithTemplate(files, keys));
    return { tokenizer, maxPositions: model.architecture.maxPositions };
  } catch (error) {
    if (error instanceof InputError && access.cachedOnly && needsHub) return undefined;
    throw error;
  }
}

export function promptOf(config: TrainConfig, { tokenizer }: PromptModel, row: Row): PromptView {
  const messages = showing(tokenizer, taskFor(config).messages(row), row);
  return { text: tokenizer.chatText(messages), ids: tokenizer.encodeChat(messages) };
}

function histogramOf(sorted: readonly number[], limit: number): PromptLengths['histogram'] {
  const spread = sorted[sorted.length - 1] - sorted[0] + 1;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(spread / MOST_BINS)));
  const binWidth = [1, 2, 5, 10].map((step) => step * power).find((width) => width * MOST_BINS >= spread)!;
  const length = Math.floor(sorted[sorted.length - 1] / binWidth) + 1;
  const [within, over] = [new Array<number>(length).fill(0), new Array<number>(length).fill(0)];
  for (const tokens of sorted) (tokens > limit ? over : within)[Math.floor(tokens / binWidth)]++;
  return { binWidth, within, over };
}

export async function promptLengths(config: TrainConfig, model: PromptModel, dataset: Dataset): Promise<PromptLengths> {
  const { tokenizer } = model;
  const task = taskFor(config);
  const sampled = Math.min(dataset.size, MOST_SAMPLED_ROWS);
  const indices = Array.from({ length: sampled }, (_, i) => Math.floor((i * dataset.size) / sampled));
  const lengths: number[] = [];
  for (let first = 0; first < sampled; first += ROWS_PER_READ) {
    const rows = await dataset.rows(indices.slice(first, first + ROWS_PER_READ));
    for (const row of rows) lengths.push(tokenizer.encodeChat(showing(tokenizer, task.messages(row), row)).length);
  }
  lengths.sort((a, b) => a - b);
  const room = Math.max(0, model.maxPositions - config.max_completion_length);
  const limit = Math.min(config.max_prompt_length ?? Infinity, room);
  return {
    sampled,
    median: lengths[sampled >> 1],
    longest: lengths[sampled - 1],
    limit,
    isModelsLimit: limit !== config.max_prompt_length,
    overLimit: lengths.filter((tokens) => tokens > limit).length,
    histogram: histogramOf(lengths, limit),
  };
}
