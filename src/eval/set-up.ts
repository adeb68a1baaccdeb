/** Everything that happens before the first row, for all models at once. Whatever can be refused is refused here. */
import { sha256 } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { PASSED_FUNCTION } from '../config/custom-rewards.ts';
import { hasTurns, SCRIPT_KEYS } from '../config/turns.ts';
import { asAliases, type Dataset, type Row } from '../data/dataset.ts';
import { underRules } from '../data/resolve.ts';
import { firstRows } from '../data/splits.ts';
import { checkGeneratorFitsOn } from '../model/generator.ts';
import { withTemplate } from '../model/own-template.ts';
import type { GrammarPart } from '../model/types.ts';
import { showing } from '../model/vision/messages.ts';
import type { PassedScripts } from '../rewards/sandbox/script.ts';
import { openingRoom } from '../rl/episodes.ts';
import { withFiles } from '../runs/config/files.ts';
import { DEFAULT_CONFIG } from '../runs/config/resolve.ts';
import type { Host } from '../runs/host.ts';
import { openNamedModel, type OpenedModel, type OpenOptions } from '../runs/open-model.ts';
import { onceEach, withRewards, type PassedRewards } from '../runs/rewards.ts';
import { withTurns } from '../runs/turns.ts';
import { grammarOf } from '../tasks/tagged/grammar.ts';
import { surveyRows } from '../tasks/tagged/survey.ts';
import { trainingRowsNotice } from './binding.ts';
import { digestRows, identityOf } from './digest.ts';
import { isPlaceholder } from './eval-json.ts';
import { followUpTokens } from './follow-ups.ts';
import { settingsOf, type EntrySettings } from './inherit.ts';
import { FILTER_KEYS } from './keys.ts';
import { openEvalRewards, type EvalRewards } from './rewards.ts';
import { EVAL_STORE_VERSION, SCORING_REVISION, type EvalConfig, type ModelEntry, type ModelSetUp } from './types.ts';

export interface SetUpOptions extends PassedScripts {
  readonly config: EvalConfig;
  /** The whole split. `sample_size` is applied here. */
  readonly dataset: Dataset;
  readonly rewards?: PassedRewards;
  /** Of a stored evaluation that goes on: it ends under the scoring that it began with. */
  readonly begunAs?: readonly ModelSetUp[];
  readonly signal?: AbortSignal;
}

/** One entry, ready to run. */
export interface Job extends Fit, Pick<EntrySettings, 'task' | 'config'> {
  readonly setUp: ModelSetUp;
  readonly rows: Dataset;
  readonly model: OpenedModel;
  readonly judgeModel?: OpenedModel;
  readonly grammar?: readonly GrammarPart[];
  readonly hashKey: string;
  readonly rewards?: EvalRewards;
}

interface Opened {
  readonly entry: ModelEntry;
  readonly model: OpenedModel;
  readonly judgeModel?: OpenedModel;
}

export async function setUpJobs(host: Host, options: SetUpOptions): Promise<Job[]> {
  const { config, dataset } = options;
  const { sample_size: size, dataset_answers_are: meaning } = config.shared;
  const rows = firstRows(meaning === 'aliases' ? asAliases(dataset) : dataset, size ?? Infinity);
  if (rows.size === 0) throw new InputError(`${dataset.name}: there are no rows to evaluate on.`);

  const opened = await openAll(host, options);
  const starting = { ...host, startReward: onceEach(host.startReward) };
  const jobs: Job[] = [];
  for (const each of opened) {
    host.onProgress({ phase: `opening (${each.entry.name})` });
    jobs.push(await jobOf(starting, each, opened, rows, options));
  }
  return jobs;
}

async function openAll(host: Host, { config, signal }: SetUpOptions): Promise<Opened[]> {
  const models = new Map<string, OpenedModel>();
  const open = async (name: string, inFourBits?: boolean): Promise<OpenedModel> => {
    signal?.throwIfAborted();
    if (isPlaceholder(name)) throw new InputError(`${config.source}: choose a model in place of "${name}".`);
    const check: OpenOptions['check'] = (shape, trainedWith) =>
      checkGeneratorFitsOn(
        () => host.requestGpu(config.shared.device),
        config.shared.gpu_memory_gib,
        shape,
        inFourBits ?? trainedWith?.config.load_in_4bit,
      );
    const model = models.get(name) ?? (await openNamedModel(name, host.resolveModel, { check }));
    models.set(name, model);
    return model;
  };
  const opened: Opened[] = [];
  for (const entry of config.models) {
    host.onProgress({ phase: `opening (${entry.name})` });
    const model = await open(entry.model, entry.load_in_4bit);
    const judgeModel = entry.judge?.kind === 'local' ? await open(entry.judge.model) : undefined;
    opened.push({ entry, model, judgeModel });
  }
  return opened;
}

/** A stored evaluation goes on under the scoring that it began with. */
function settingsFor({ entry, model }: Opened, all: readonly Opened[], begun: ModelSetUp | undefined): EntrySettings {
  const settings = settingsOf(
    begun ? { ...entry, strict_scoring: begun.strict } : entry,
    model.trainedWith,
    all.flatMap((each) => each.model.trainedWith ?? []),
  );
  return begun && !begun.rewards ? { ...settings, config: withRewards(settings.config, []) } : settings;
}

async function jobOf(
  host: Host,
  own: Opened,
  all: readonly Opened[],
  split: Dataset,
  options: SetUpOptions,
): Promise<Job> {
  const { entry, judgeModel } = own;
  const { hash_key: hashKey } = options.config.shared;
  const begun = options.begunAs?.at(all.indexOf(own));
  const revision = begun ? begun.revision : SCORING_REVISION;
  const settings = settingsFor(own, all, begun);
  const { pattern } = settings;
  const passed = SCRIPT_KEYS.filter((key) => options[key]);
  const given = { ...settings.config, ...Object.fromEntries(passed.map((key) => [key, PASSED_FUNCTION])) };
  const config = hasTurns(given) && host.openPath ? await withFiles(given, host.openPath) : given;
  const followUps = pattern ? entry.vllm_task : [];
  const model = { ...own.model, base: await withTemplate(own.model.base, config) };
  const { tokenizer, architecture } = model.base;
  const task = await withTurns(settings.task, config, { ...host, toolFormat: tokenizer.toolFormat, passed: options });
  const rows = underRules(split, settings.rules);
  const { rewards, notices: ofRewards } = await openEvalRewards(host, {
    entry,
    settings: { ...settings, config, task },
    rows,
    tokenizer,
    passed: options.rewards,
  });
  const encode = (row: Row): number[] => tokenizer.encodeChat(showing(tokenizer, task.messages(row), row));
  const read = await digestRows(
    rows,
    encode,
    hashKey,
    rewards?.definition !== undefined || hasTurns(config),
    options.signal,
  );
  const opening = task.turns?.hasEnvironment ? await openingRoom(task.turns, tokenizer, rows) : 0;

  const { maxPositions: positions } = architecture;
  const wanted = config.max_completion_length;
  const fit = fitOf(positions, read.lengths, wanted, followUpTokens(followUps, tokenizer), opening);
  if (!fit) {
    const shortest = read.lengths.reduce((least, length) => Math.min(least, length));
    throw new InputError(
      `${entry.name}: no prompt leaves room for an output in the ${positions} positions of ${model.name} (the ` +
        `shortest has ${shortest} tokens). Shorten the system prompt, or choose another model.`,
    );
  }
  const { grammar, notice } = pattern
    ? await guidanceOf(settings, own, all, options.dataset, fit.maxTokens)
    : { grammar: task.grammar(tokenizer), notice: undefined };
  const tooLong = read.lengths.filter((length) => length > fit.promptLimit).length;

  const decisive = {
    ...(pattern && { pattern, candidates: config.num_candidates ?? 1, strict: config.strict_scoring }),
    systemPrompt: settings.systemPrompt,
    grammar: grammar ? config.answer_slot : ('off' as const),
    samples: entry.n,
    temperature: entry.temperature,
    maxTokens: fit.maxTokens,
    seed: entry.seed,
    followUps,
    checkFn: entry.check_fn,
  };
  const judge = judgeModel ? await identityOf(judgeModel) : entry.judge;
  const parts = [
    EVAL_STORE_VERSION,
    decisive,
    await identityOf(model),
    judge,
    grammar,
    fit,
    read.digest,
    config.load_in_4bit,
    // Verdicts, rewards and a plain task's readings are stored with their rows. The rest is scored afresh from the outputs.
    ...(judge && revision ? [revision] : []),
    ...(rewards?.definition ? [rewards.definition] : []),
    ...(hasTurns(config) ? [config.tools, config.environment, config.max_turns] : []),
    // A program's functions may have changed since any stored row was played.
    ...(passed.length > 0 ? [Date.now()] : []),
    ...(pattern ? [] : [config.method, config.answer_extractor]),
    ...[...FILTER_KEYS, 'stop' as const].flatMap((key) =>
      config[key] === DEFAULT_CONFIG[key] ? [] : [key, config[key]],
    ),
  ];
  const notices = [
    ...model.notices,
    ...settings.notices,
    ...ofRewards,
    pattern &&
      !entry.check_fn &&
      !rewards &&
      'There is no check_fn, so this model gets outputs and no metrics. Use confidence_verifier.',
    notice,
    rows.image && !architecture.vision && 'This model reads text only, so it does not see the images.',
    config.load_in_4bit && 'The frozen weights are in 4 bits.',
    await trainingRowsNotice(model.trainedWith, rows),
    fit.maxTokens < wanted &&
      `max_tokens is ${fit.maxTokens} instead of ${wanted}, to fit the ${positions} positions of ${model.name}.`,
    tooLong > 0 &&
      `${tooLong} of ${rows.size} prompts are over ${fit.promptLimit} tokens. No metric counts their rows.`,
    read.unkeyed > 0 && `${read.unkeyed} rows have no ${hashKey} column (hash_key), so their id is the problem's hash.`,
  ].filter((each) => typeof each === 'string');

  const setUp: ModelSetUp = {
    name: entry.name,
    model: entry.model,
    key: await sha256(JSON.stringify(parts)),
    rowCount: rows.size,
    ...decisive,
    revision,
    rewards: rewards?.setUp,
    judge: entry.judge,
    passK: entry.pass_k_vals,
    inherited: settings.inherited,
    notices,
  };
  return { ...fit, setUp, rows, model, judgeModel, grammar, hashKey, config, task, rewards };
}

async function guidanceOf(
  { config }: EntrySettings,
  own: Opened,
  all: readonly Opened[],
  dataset: Dataset,
  maxTokens: number,
): Promise<{ grammar?: GrammarPart[]; notice?: string }> {
  if (!config.constrained_decoding) return {};
  try {
    const { labels, notice } = config.answer_slot === 'labels' ? await labelsOf() : { labels: [], notice: undefined };
    const grammar = grammarOf({ ...config, max_completion_length: maxTokens }, labels, own.model.base.tokenizer);
    return { grammar, notice };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const message = error.message.replace('max_completion_length', 'max_tokens').replace('training rows', 'rows');
    throw new InputError(`${own.entry.name}: ${message}`);
  }

  /** A base model has none, and borrows those of the checkpoint that it is compared with. */
  async function labelsOf(): Promise<{ labels: readonly string[]; notice?: string }> {
    const enough = config.num_candidates ?? 1;
    for (const { entry, model } of [own, ...all]) {
      const labels = model.trainedWith?.labels ?? [];
      if (labels.length < enough) continue;
      return { labels, notice: entry === own.entry ? undefined : `The grammar offers the labels of ${entry.name}.` };
    }
    const { labels } = await surveyRows(config, dataset);
    return {
      labels: labels.map(({ text }) => text),
      notice:
        `No model here has saved labels, so the grammar offers the ${labels.length} reference answers of ${dataset.name}. ` +
        'With few rows, that gives the answers away.',
    };
  }
}

/** How a model's positions are shared between its prompts and its outputs. */
interface Fit {
  /** Longer prompts are left out rather than cut, which would strip their chat markers. */
  readonly promptLimit: number;
  readonly maxTokens: number;
  readonly sequenceLength: number;
}

/** So that one long prompt cannot squeeze every output, outputs may claim this share of the positions. */
const OUTPUT_SHARE = 1 / 4;
/** What they settle for when no prompt would fit otherwise. */
const LEAST_TOKENS = 16;

/** `spare` is wanted after each output, and `opening` for what an environment adds to a prompt. Undefined when no prompt fits. */
function fitOf(
  positions: number,
  lengths: readonly number[],
  wanted: number,
  spare: number,
  opening: number,
): Fit | undefined {
  for (const claim of [Math.ceil(positions * OUTPUT_SHARE), LEAST_TOKENS]) {
    const least = Math.min(wanted, claim);
    const promptLimit = positions - least;
    const longest = lengths.reduce((most, length) => (length <= promptLimit ? Math.max(most, length) : most), 0);
    if (longest === 0) continue;
    const maxTokens = Math.min(wanted, Math.max(least, positions - longest - spare));
    return { promptLimit, maxTokens, sequenceLength: Math.min(positions, longest + maxTokens + spare + opening) };
  }
  return undefined;
}
