/**
 * The PyTorch back end: a `Policy` that on a CPU is many times as fast as the engine, and opens no GPU. It starts from
 * the engine's adapter and samples with the engine's noise, so a run takes the same path on both, up to rounding.
 * It trains a LoRA on a Llama, with no sampling filter.
 */
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../src/base/errors.ts';
import { removeFolder, writeFiles } from '../../src/cli/folder.ts';
import { inputFile } from '../../src/cli/input-file.ts';
import { Draft } from '../../src/model/engine/draft.ts';
import { idsOf, type TokenSet } from '../../src/model/engine/grammar.ts';
import { layOut } from '../../src/model/engine/layout.ts';
import { isForced, type TokenGradients } from '../../src/model/engine/scorer.ts';
import { initialAdapter, savedTensor } from '../../src/model/engine/transfer.ts';
import { savedBanks, type Bank } from '../../src/model/engine/weights.ts';
import { mergedFiles } from '../../src/model/export.ts';
import type {
  Completion,
  Objective,
  OnProgress,
  OpenPolicy,
  Policy,
  PolicyOptions,
  RolloutRequest,
  Sampling,
  Sequence,
  TokenScores,
} from '../../src/model/policy.ts';
import { openSafetensors, readAll, safetensorsFile, shapesOf } from '../../src/model/safetensors.ts';
import { loraScale, type HostTensor, type HostTensors, type TrainedWeights } from '../../src/model/types.ts';
import { PythonProcess } from './python.ts';
import { Trees, type Path } from './trees.ts';

const ADAPTER = 'adapter.safetensors';
/** The most prompts in memory at once. */
export const WAVE = 48;
/** A forest keeps its products, for a backward pass, if it has no more trees than this. */
const MOST_TREES_TO_TRAIN = 16;

const listed = (allowed: TokenSet | undefined): number[] | null => (allowed ? idsOf(allowed) : null);

async function inTemporaryFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'rollout-torch-'));
  return work(folder).finally(() => removeFolder(folder));
}

export const openPyTorchPolicy: OpenPolicy = async (model, options) => {
  const { architecture } = model;
  const { lora } = options;
  if (!lora) throw new InputError('The PyTorch back end trains only an adapter. Set use_peft.');
  if (lora.rankPattern ?? lora.alphaPattern) {
    throw new InputError('The PyTorch back end takes no adapter with a rank_pattern or an alpha_pattern.');
  }
  if (options.inFourBits) throw new InputError('The PyTorch back end has no 4-bit weights. Turn load_in_4bit off.');
  const { family, vision, qkvBias, outputBias, mlpBias } = architecture;
  if (family !== 'llama' || vision || qkvBias || outputBias || mlpBias) {
    throw new InputError(`${model.files.name}: the PyTorch back end takes only a Llama with no biases and no images.`);
  }
  const adapter = initialAdapter(
    layOut(architecture, () => 'f32', options),
    options.seed,
  );
  return inTemporaryFolder(async (folder) => {
    // The model is handed over as it was opened: Python cannot find a starter by name, or tell which commit was meant.
    await writeFiles(folder, [...(await mergedFiles(model)), safetensorsFile(ADAPTER, adapter)]);
    const python = new PythonProcess();
    await python.call('open', { folder, adapter: join(folder, ADAPTER), scale: loraScale(lora) });
    return new PyTorchPolicy(python, shapesOf(adapter), options);
  });
};

class PyTorchPolicy implements Policy {
  /** Those of the last call, until the weights change. */
  private trees?: Trees;
  /** The reference policy is never trained, so its trees keep nothing for a pass backward. */
  private bank: Bank = 'values';

  readonly optimizer: Policy['optimizer'] = {
    steps: 0,
    step: async (settings) => {
      this.trees = undefined;
      const norm = Number(await this.python.call<string>('step', { settings, steps: this.optimizer.steps }));
      if (Number.isFinite(norm)) this.optimizer.steps++;
      return norm;
    },
    reset: () => {
      this.optimizer.steps = 0;
      this.python.send('reset');
    },
  };

  constructor(
    private readonly python: PythonProcess,
    /** Of the adapter's tensors. */
    private readonly shapes: ReadonlyMap<string, readonly number[]>,
    private readonly options: PolicyOptions,
  ) {}

  /** Drawing again for the same prompts, as with and without a grammar, runs only the tokens that differ. */
  async rollOut(
    requests: readonly RolloutRequest[],
    sampling: Sampling,
    onProgress?: OnProgress,
  ): Promise<Completion[]> {
    const { temperature, topK = 0, topP = 1, minP = 0, repetitionPenalty = 1, maxTokens } = sampling;
    if (temperature === 0 || topK > 0 || topP < 1 || minP > 0 || repetitionPenalty !== 1) {
      throw new InputError('The PyTorch back end samples with a temperature alone.');
    }
    const drafts = requests.map((request) => new Draft(request, sampling));
    const total = drafts.length * maxTokens;
    const prompts = [...new Set(requests.map(({ promptIds }) => promptIds))];
    const trains = prompts.length <= MOST_TREES_TO_TRAIN;
    for (let first = 0; first < prompts.length; first += WAVE) {
      const wave = new Set(prompts.slice(first, first + WAVE));
      let open = drafts.filter(({ request }) => wave.has(request.promptIds));
      const trees = await this.treesFor(
        open.map(({ request: { promptIds } }) => ({ promptIds, ids: promptIds, more: maxTokens })),
        trains ? maxTokens : 2 * maxTokens,
        trains,
      );
      while ((open = open.filter(({ room }) => room > 0)).length > 0) {
        await this.options.gate?.();
        const draws = open.map(({ request, ids, cursor }) => {
          const tree = trees.treeOf(request);
          return {
            tree,
            slot: trees.place(tree, ids).at(-1),
            allowed: listed(cursor?.allowed()),
            key: request.key,
            position: ids.length,
          };
        });
        await trees.grow();
        const drawn = await this.python.call<[number, number, number][]>('draw', { draws, temperature });
        open.forEach((draft, index) => {
          draft.append(...drawn[index]);
          draft.appendForced();
        });
        onProgress?.(
          drafts.reduce((done, { room }) => done - room, total),
          total,
        );
      }
    }
    return drafts.map((draft) => draft.completion());
  }

  logprobs(sequences: readonly Sequence[], temperature = 1): Promise<TokenScores[]> {
    return this.score(sequences, temperature);
  }

  async accumulateGradients(
    sequences: readonly Sequence[],
    objective: Objective,
    temperature = 1,
    onProgress?: OnProgress,
  ): Promise<TokenScores[]> {
    const now = objective.readsLogprobs ? await this.score(sequences, temperature) : undefined;
    const gradients = sequences.map(({ completionIds }, i) =>
      objective.gradients(i, now?.[i].logprobs ?? new Float32Array(completionIds.length)),
    );
    return this.score(sequences, temperature, gradients, onProgress);
  }

  keepReference(): void {
    this.python.send('keep_reference');
  }

  async referenceLogprobs(sequences: readonly Sequence[], temperature = 1): Promise<TokenScores[]> {
    await this.use('reference');
    return this.score(sequences, temperature).finally(() => this.use('values'));
  }

  async trainedWeights(): Promise<TrainedWeights> {
    return { lora: this.options.lora, tensors: new Map(await this.read('values')) };
  }

  async load(tensors: HostTensors): Promise<void> {
    await this.write('values', tensors);
    await this.use('values');
  }

  async optimizerState(): Promise<HostTensors> {
    const banks = await Promise.all(savedBanks(this.options).map((bank) => this.read(bank, `${bank}.`)));
    return new Map(banks.flat());
  }

  async loadOptimizerState(tensors: HostTensors): Promise<void> {
    for (const bank of savedBanks(this.options)) await this.write(bank, tensors, `${bank}.`);
  }

  dispose(): void {
    this.python.close();
  }

  /** Forward passes take this bank's adapter from now on. */
  private async use(bank: Bank): Promise<void> {
    this.trees = undefined;
    this.bank = bank;
    await this.python.call('use', { bank });
  }

  private read(bank: Bank, prefix = ''): Promise<[string, HostTensor][]> {
    return inTemporaryFolder(async (folder) => {
      const path = join(folder, ADAPTER);
      await this.python.call('save', { bank, path });
      const tensors = await readAll(await openSafetensors(await inputFile(path)));
      return [...this.shapes].map(([name, shape]) => [prefix + name, savedTensor(tensors, name, shape)]);
    });
  }

  private write(bank: Bank, tensors: HostTensors, prefix = ''): Promise<void> {
    return inTemporaryFolder(async (folder) => {
      const own = new Map([...this.shapes].map(([name, shape]) => [name, savedTensor(tensors, prefix + name, shape)]));
      await writeFiles(folder, [safetensorsFile(ADAPTER, own)]);
      await this.python.call('load', { bank, path: join(folder, ADAPTER) });
    });
  }

  private async treesFor(paths: readonly Path[], room: number, trains: boolean): Promise<Trees> {
    const { trees } = this;
    if (trees?.trains === trains && trees.haveRoomFor(paths)) return trees;
    return (this.trees = await Trees.plant(this.python, paths, room, trains));
  }

  /** With `gradients`, it also runs backward. */
  private async score(
    sequences: readonly Sequence[],
    temperature: number,
    gradients?: readonly TokenGradients[],
    onProgress?: OnProgress,
  ): Promise<TokenScores[]> {
    if (sequences.length === 0) return [];
    const paths = sequences.map((sequence) => {
      const { promptIds, completionIds } = sequence;
      const tokens = [...completionIds.keys()].filter((token) => !isForced(sequence, token));
      return { promptIds, tokens, ids: [...promptIds, ...completionIds.slice(0, tokens.at(-1) ?? 0)], more: 0 };
    });
    const longest = Math.max(...sequences.map(({ completionIds }) => completionIds.length));
    const trees = await this.treesFor(paths, longest, this.bank === 'values');
    const targets = sequences.flatMap((sequence, index) => {
      const { promptIds, completionIds, allowed } = sequence;
      const tree = trees.treeOf(sequence);
      const slots = trees.place(tree, paths[index].ids);
      const own = gradients?.[index];
      return paths[index].tokens.map((token) => ({
        index,
        token,
        tree,
        slot: slots[promptIds.length + token - 1],
        id: completionIds[token],
        allowed: listed(allowed?.[token]),
        gradients: own && [own.logprobs[token], own.entropies?.[token] ?? 0],
      }));
    });
    await trees.grow();
    const scores = sequences.map(({ completionIds: { length } }) => ({
      logprobs: new Float32Array(length),
      entropies: new Float32Array(length),
    }));
    let done = 0;
    for (const tree of new Set(targets.map((target) => target.tree))) {
      await this.options.gate?.();
      const own = targets.filter((target) => target.tree === tree);
      const found = await this.python.call<number[][]>('score', { targets: own, temperature, trains: !!gradients });
      own.forEach(
        ({ index, token }, place) => ([scores[index].logprobs[token], scores[index].entropies[token]] = found[place]),
      );
      onProgress?.((done += own.length), targets.length);
    }
    return scores;
  }
}
