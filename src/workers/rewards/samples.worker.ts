import { hashKey } from '../../base/random.ts';
import { taskFor } from '../../methods/registry.ts';
import { stoppingAt } from '../../model/engine/draft.ts';
import { budgetOn } from '../../model/engine/budget.ts';
import { checkGeneratorFits, TextGenerator, type GenerateOptions } from '../../model/generator.ts';
import { withTemplate } from '../../model/own-template.ts';
import { showing } from '../../model/vision/messages.ts';
import { Sight } from '../../model/vision/sight.ts';
import { rewardInputs } from '../../rewards/custom.ts';
import { openEpisode, playEpisodes, writerOf } from '../../rl/episodes.ts';
import { samplingSettings } from '../../rl/rollouts.ts';
import { openNamedModel } from '../../runs/open-model.ts';
import { withTurns } from '../../runs/turns.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { resolveDraft } from '../config/draft.ts';
import { browserHost } from '../host.ts';
import { serve } from '../serve.ts';
import type { SamplesWorker } from './protocol.ts';
import { trialSplits } from './splits.ts';

const PROMPTS = 2;
const ROLLOUTS = 4;

serve<SamplesWorker>({
  async draw(draft, origins, onActivity, mayRun) {
    const { config } = resolveDraft(draft);
    const host = browserHost({ ...origins, onActivity, mayRun });
    const gpu = await host.requestGpu(config.device);

    const data = await trialSplits(host, config);
    const model = await openNamedModel(config.init_weights_from ?? config.model_name_or_path, host.resolveModel, {
      revision: config.model_revision,
      check: async (shape) =>
        checkGeneratorFits(shape, await budgetOn(gpu, config.gpu_memory_gib, shape), config.load_in_4bit),
    });
    const budgetBytes = await budgetOn(gpu, config.gpu_memory_gib, model.base.architecture);
    const { tokenizer } = await withTemplate(model.base, config);
    const unprepared = taskFor(config);
    const prepared = (await unprepared.prepare?.(data, tokenizer)) ?? unprepared;
    const task = await withTurns(prepared, config, { ...host, toolFormat: tokenizer.toolFormat });
    const { turns } = task;

    const rows = await data.train.rows([...Array(Math.min(PROMPTS, data.train.size)).keys()]);
    const sight = new Sight(gpu, model.base, { ...host.sightAids, budgetBytes });
    const seen: Awaited<ReturnType<Sight['see']>>[] = [];
    for (const { images } of rows) seen.push(await sight.see(images, data.train));
    sight.dispose();
    const openings = turns
      ? await Promise.all(rows.map((row, index) => openEpisode(turns, tokenizer, row, index)))
      : [];
    const requests = rows.flatMap((row, index) => {
      const promptIds =
        openings.at(index)?.promptIds ?? tokenizer.encodeChat(showing(tokenizer, task.messages(row), row));
      const keys = Array.from({ length: ROLLOUTS }, (_, i) => hashKey(config.seed, index, i));
      return keys.map((key) => ({ ...openings[index], promptIds, images: seen[index], key }));
    });
    const maxTokens = config.max_completion_length;
    const sequenceLength = Math.max(...requests.map(({ promptIds }) => promptIds.length)) + maxTokens;
    onActivity({ label: 'rolling out' });
    const generator = await TextGenerator.create(gpu, model, {
      sequenceLength,
      rollouts: requests.length,
      budgetBytes,
      inFourBits: config.load_in_4bit,
    });
    const options: GenerateOptions = {
      ...samplingSettings(config),
      maxTokens,
      hasEnded: stoppingAt(tokenizer, config.stop),
      grammar: task.grammar(tokenizer),
      onProgress: (done, total) => host.onProgress({ phase: 'rolling out', done, total }),
    };
    const write = writerOf(generator, options);
    const rollouts = await (turns
      ? playEpisodes({ turns, tokenizer, maxTokens, sequenceLength, write }, requests)
      : generator.generate(requests, options));
    await prepareToMatch(rows.flatMap(({ answers }) => answers));
    return rows.flatMap((row, index) =>
      rewardInputs(task, row, rollouts.splice(0, ROLLOUTS), openings.at(index)?.messages).map((input, i) => ({
        label: `Rollout ${i + 1}`,
        input,
      })),
    );
  },
});
