/** Puts one prompt to the chosen models. They load one after the other, and answer at the same time. */
import { InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { budgetOn, sureBudget } from '../../model/engine/budget.ts';
import { checkGeneratorFits } from '../../model/generator.ts';
import type { ImageFile } from '../../model/vision/decode.ts';
import type { ReplyRequest } from '../../runs/generate.ts';
import { onceEach } from '../../runs/rewards.ts';
import { featureCache } from '../../storage/datasets.ts';
import { listEntries } from '../../storage/entries.ts';
import { spreadOf } from '../../tasks/tagged/spread.ts';
import { browserGpu } from '../browser-gpu.ts';
import { withLazyDatabase, type LazyDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import { imageById } from '../images.ts';
import type { Activity } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';
import { rewardStarter, type Sandbox } from '../rewards/starter.ts';
import { serve, throttled } from '../serve.ts';
import { LoadedModels, type Versions } from './loaded-models.ts';
import type { Answers, AskRequest, PlaygroundWorker } from './protocol.ts';
import { inherit } from './settings.ts';
import { SideAnswer } from './side.ts';

const models = new LoadedModels(() => browserGpu());

async function versionsOf(names: readonly string[], database: LazyDatabase): Promise<Versions> {
  if (names.every(isStarterModel)) return new Map();
  return new Map((await listEntries(await database(), 'folder')).map(({ name, id }) => [name, id]));
}

async function picturesOf({ pictures, row }: AskRequest, database: LazyDatabase): Promise<ImageFile[]> {
  if (pictures)
    return Promise.all(
      pictures.map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) })),
    );
  return Promise.all(
    (row.images ?? []).map(async (id) => {
      const bytes = await imageById(id, database);
      if (!bytes) throw new InputError("The example's image went with its data set. Take another example.");
      return { name: "The example's image", bytes };
    }),
  );
}

export async function answer(
  request: AskRequest,
  database: LazyDatabase,
  signal: AbortSignal,
  onUpdate: (answers: Answers) => void,
  mayRun: MayRunReward,
): Promise<Answers> {
  const names = [request.other, request.model].map((name) => name.trim()).filter((name) => name !== '');
  const sides = names.map((name) => new SideAnswer(name, request, signal));
  const view = (): Answers => ({
    sides: sides.map((side) => side.view()),
    spread: spreadOf(sides.map(({ descriptions }) => descriptions)),
    gpuBytes: models.gpuBytes,
  });
  const changed = throttled<void>(
    () => onUpdate(view()),
    () => sides.map(({ activity }) => activity?.label).join(),
  );
  const report = (side: SideAnswer, activity: Activity): void => {
    side.activity = activity;
    changed();
  };

  let budgetBytes = Math.max(sureBudget(null), sureBudget(request.form?.gpu_memory_gib ?? null));
  const versions = await versionsOf(names, database);
  models.useHub(request.hub.endpoint);
  let inFourBits = request.form?.load_in_4bit;
  // The checkpoint comes first, since its base is loaded as it was.
  for (const side of sides.toReversed()) {
    const { resolveModel } = browserHost({ ...request, database, signal, onActivity: (each) => report(side, each) });
    const base = side === sides.at(-1) ? request.base : undefined;
    side.model = await side.attempt(() => {
      report(side, { label: 'opening the model' });
      return models.open(side.name, resolveModel, versions, {
        base,
        async check(shape, trainedWith) {
          budgetBytes = Math.max(budgetBytes, await budgetOn(await models.device(), null, shape));
          inFourBits = trainedWith?.config.load_in_4bit ?? inFourBits;
          checkGeneratorFits(shape, budgetBytes, inFourBits);
        },
      });
    });
  }

  const sandboxes: Sandbox[] = [];
  const judgeKey = (url: string): string | undefined => request.judgeKeys[url] || undefined;
  const startReward = onceEach(rewardStarter(mayRun, sandboxes));
  const host = { ...browserHost({ ...request, database, signal, judgeKey }), startReward };
  const beside = sides.findLast(({ model }) => model?.trainedWith)?.model?.trainedWith;
  const draws: (() => Promise<unknown>)[] = [];
  const requests = new Map<SideAnswer, ReplyRequest | undefined>();
  for (const side of sides) {
    const { model } = side;
    if (model)
      requests.set(
        side,
        await side.attempt(() => side.prepare(model, inherit(model.trainedWith, beside, request), models, host)),
      );
  }
  const asked = sides.flatMap(({ model }) => model ?? []);
  models.keepOnly(asked, true);
  for (const [side, prepared] of requests) {
    const { model } = side;
    if (!model || !prepared) continue;
    await side.attempt(async () => {
      const pictures = model.base.architecture.vision ? await picturesOf(request, database) : [];
      if (pictures.length > 0) report(side, { label: 'looking at the image' });
      const seeing = { cache: featureCache(database), budgetBytes, gate: () => signal.throwIfAborted() };
      const images = await models.see(model, pictures, seeing);
      const generator = await models.generatorFor(model, {
        sequenceLength: prepared.sequenceLength,
        rollouts: prepared.samples,
        budgetBytes,
        inFourBits: prepared.config.load_in_4bit,
        signal,
        onLoadProgress: (done, total) => report(side, { label: 'loading weights', fraction: done / total }),
      });
      report(side, { label: 'reading the prompt' });
      draws.push(() => side.attempt(() => side.draw(generator, prepared, images, changed)));
    });
  }
  models.keepOnly(asked);
  await Promise.all(draws.map((draw) => draw()));
  onUpdate(view());

  for (const side of sides) await side.attempt(() => side.pay(host));
  for (const sandbox of sandboxes) sandbox.close();
  return view();
}

let asking: AbortController | undefined;
let queue: Promise<unknown> = Promise.resolve();

function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const result = queue.then(work);
  queue = result.catch(() => undefined);
  return result;
}

serve<PlaygroundWorker>({
  ask(request, onUpdate, mayRun) {
    const { signal } = (asking = new AbortController());
    return inTurn(() => withLazyDatabase((database) => answer(request, database, signal, onUpdate, mayRun)));
  },
  stop: () => asking?.abort(),
  unload: () => inTurn(() => models.unload()),
});
