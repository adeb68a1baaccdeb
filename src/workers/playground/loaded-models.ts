/** The models of the last question, kept open and on the GPU for the next. An adapter and its base share weights. */
import type { Gpu } from '../../gpu/device.ts';
import { TextGenerator, type GeneratorOptions } from '../../model/generator.ts';
import { withTemplate, type TemplateKeys } from '../../model/own-template.ts';
import { openModel } from '../../model/pretrained.ts';
import type { ImageFeatures, PretrainedModel } from '../../model/types.ts';
import type { ImageFile } from '../../model/vision/decode.ts';
import type { EncoderOptions } from '../../model/vision/encoder.ts';
import { seeOnce, type FeatureCache } from '../../model/vision/sight.ts';
import { openNamedModel, type OpenedModel, type OpenOptions, type ResolveModel } from '../../runs/open-model.ts';

/** Room is made in steps, so that a slightly longer prompt finds it there. */
const LENGTH_STEP = 128;
const MOST_SEEN_IMAGES = 64;

/** The id of each stored folder. It changes when a run goes on and writes its `final` again. */
export type Versions = ReadonlyMap<string, number>;

interface Kept<Model> {
  readonly model: Model;
  readonly version?: number;
}

/** A checkpoint that its run has deleted since can still answer. */
function current<Model>(kept: Kept<Model> | undefined, version: number | undefined): Model | undefined {
  return version === undefined || version === kept?.version ? kept?.model : undefined;
}

export class LoadedModels {
  private gpu?: Gpu;
  private endpoint?: string;
  private readonly named = new Map<string, Kept<OpenedModel>>();
  private readonly whole = new Map<string, Kept<PretrainedModel>>();
  private readonly generators = new Map<OpenedModel, { generator: TextGenerator; rollouts: number }>();
  private readonly templated = new WeakMap<OpenedModel, { keys: string; model: OpenedModel }>();
  /** Oldest first. */
  private readonly seen = new Map<string, Float32Array>();

  constructor(private readonly requestGpu: () => Promise<Gpu>) {}

  get gpuBytes(): number {
    return this.gpu?.allocatedBytes ?? 0;
  }

  /** At another address, the same ids may mean other models. */
  useHub(endpoint: string | undefined): void {
    if (endpoint !== this.endpoint) this.unload();
    this.endpoint = endpoint;
  }

  async open(name: string, resolve: ResolveModel, versions: Versions, options: OpenOptions): Promise<OpenedModel> {
    const openWhole: typeof openModel = async (files, check) => {
      const version = versions.get(files.name);
      const kept = current(this.whole.get(files.name), version);
      // An adapter needs its own commit. Asked for beside it, the base is that commit too.
      const fits = kept && (files.name === name || kept.commit === (await files.commit?.()));
      const model = fits ? kept : await openModel(files, check);
      this.whole.set(files.name, { model, version });
      return model;
    };
    const [key, version] = [JSON.stringify([name, options.base]), versions.get(name)];
    const model =
      current(this.named.get(key), version) ?? (await openNamedModel(name, resolve, { ...options, openWhole }));
    this.named.set(key, { model, version });
    return model;
  }

  /** The same object for as long as the keys are the same, so that it stays on the GPU. */
  async withTemplate(opened: OpenedModel, config: TemplateKeys): Promise<OpenedModel> {
    const keys = JSON.stringify([config.apply_chat_template, config.chat_template, config.chat_template_kwargs]);
    const kept = this.templated.get(opened);
    if (kept?.keys === keys) return kept.model;
    const base = await withTemplate(opened.base, config);
    const model = base === opened.base ? opened : { ...opened, base };
    this.templated.set(opened, { keys, model });
    return model;
  }

  /** Frees the GPU of all other models. With `sparingLenders`, one whose base is wanted stays, to lend its weights. */
  keepOnly(wanted: readonly OpenedModel[], sparingLenders = false): void {
    const isWanted = ({ weights }: PretrainedModel): boolean => wanted.some(({ base }) => base.weights === weights);
    for (const [model, { generator }] of this.generators) {
      if (wanted.includes(model) || (sparingLenders && isWanted(model.base))) continue;
      generator.dispose();
      this.generators.delete(model);
    }
    for (const [key, { model }] of this.named)
      if (!wanted.some((each) => each === model || each === this.templated.get(model)?.model)) this.named.delete(key);
    for (const [key, { model }] of this.whole) if (!isWanted(model)) this.whole.delete(key);
  }

  async generatorFor(model: OpenedModel, options: GeneratorOptions): Promise<TextGenerator> {
    const gpu = await this.device();
    const loaded = this.generators.get(model);
    const { rollouts } = options;
    const isRoomy =
      loaded && loaded.rollouts >= rollouts && loaded.generator.plan.sequenceLength >= options.sequenceLength;
    if (isRoomy && loaded.generator.inFourBits === !!options.inFourBits) return loaded.generator;
    const sequenceLength = Math.ceil(options.sequenceLength / LENGTH_STEP) * LENGTH_STEP;
    const beside = [...this.generators.values()].map(({ generator }) => generator);
    const generator = await TextGenerator.create(gpu, model, { ...options, sequenceLength, beside });
    loaded?.generator.dispose();
    this.generators.set(model, { generator, rollouts });
    return generator;
  }

  /** An image that was asked about lately is not encoded again, even if no data set has it. */
  async see(
    { base }: OpenedModel,
    files: readonly ImageFile[],
    { cache: stored, ...options }: EncoderOptions & { readonly cache?: FeatureCache },
  ): Promise<ImageFeatures[]> {
    const { seen } = this;
    const cache: FeatureCache = {
      get: async (image, encoder) => seen.get(image + encoder) ?? stored?.get(image, encoder),
      async put(image, encoder, features) {
        if (seen.set(image + encoder, features).size > MOST_SEEN_IMAGES) seen.delete(seen.keys().next().value!);
        await stored?.put(image, encoder, features);
      },
    };
    return seeOnce(await this.device(), base, files, { ...options, cache });
  }

  /** The device stays, with its compiled shaders. False if its memory does too: WebAssembly's cannot shrink. */
  unload(): boolean {
    this.keepOnly([]);
    return this.gpu?.kind !== 'cpu';
  }

  async device(): Promise<Gpu> {
    if (this.gpu) return this.gpu;
    const gpu = (this.gpu = await this.requestGpu());
    void gpu.lost.then(() => {
      this.generators.clear();
      this.gpu = undefined;
    });
    return gpu;
  }
}
