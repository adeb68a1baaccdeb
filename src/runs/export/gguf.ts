/** The folder for llama.cpp, Ollama and LM Studio. */
import { textFile, type OutputFile } from '../../base/bytes.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { asGguf, GGUF_FILE, type Rounding } from '../../model/gguf/export.ts';
import type { Metadata } from '../../model/gguf/file.ts';
import { ENCODINGS, type GgufDtype } from '../../model/gguf/rounding.ts';
import { tokenizerDefinition } from '../../model/tokenizer.ts';
import type { LoadedModel } from '../../model/types.ts';
import { exportedWithFile, type TrainedWith } from '../folder/trained-with.ts';
import type { Host } from '../host.ts';
import { fitsModelfile, framedTemplate, framingOf, modelfile } from './gguf-prompt.ts';
import { codeBlock, quoted } from './markdown.ts';
import { fourBitGpuOf, MODEL_CARD_FILE, modelCard, promptOf } from './model-card.ts';

function percent(share: number): string {
  return `${(100 * share).toLocaleString('en', { maximumSignificantDigits: 3 })}%`;
}

function roundingReport(dtype: GgufDtype, { error, worst, update }: Rounding): string {
  const { title } = ENCODINGS[dtype];
  if (error === 0) return `In ${title}, rounding changed no weight.`;
  const ofUpdate =
    update &&
    ` It kept ${percent(update.kept)} of what the adapter learned, and added noise of ${percent(update.error)} of that update's size.`;
  return (
    `Rounding to ${title} moved the weights by ${percent(error)} of their size, and ${worst.name} the most, ` +
    `by ${percent(worst.error)}.${ofUpdate ?? ''}`
  );
}

function samplingKeys(config: TrainConfig): Metadata {
  return {
    'general.sampling.temp': ['f32', config.temperature],
    'general.sampling.top_k': ['i32', config.top_k ?? 0],
    'general.sampling.top_p': ['f32', config.top_p],
    'general.sampling.min_p': ['f32', config.min_p ?? 0],
    'general.sampling.penalty_repeat': ['f32', config.repetition_penalty],
  };
}

function usage({ max_completion_length: tokens, stop }: TrainConfig): string[] {
  return [
    'Send your text alone. The chat template in `model.gguf`, and the `Modelfile`, put it into the prompt above. ' +
      'A system message of your own takes the place of that one.',
    'With llama.cpp:',
    codeBlock(
      'sh',
      `llama-cli --model ${GGUF_FILE} --predict ${tokens} --single-turn --prompt "Write your prompt here."`,
    ),
    'With Ollama:',
    codeBlock('sh', 'ollama create my-model -f Modelfile\nollama run my-model "Write your prompt here."'),
    `\`llama-server --model ${GGUF_FILE}\` serves it to any OpenAI client, and \`lms import ${GGUF_FILE}\` adds it to LM Studio.` +
      (stop ? ' GGUF cannot hold stop strings, so pass those as `stop`. The `Modelfile` has them.' : ''),
  ];
}

export async function ggufFiles(
  host: Pick<Host, 'log' | 'requestGpu'>,
  model: LoadedModel,
  trainedWith: TrainedWith,
  { dtype, cardName = MODEL_CARD_FILE }: { readonly dtype: GgufDtype; readonly cardName?: string },
): Promise<OutputFile[]> {
  const { config } = trainedWith;
  const { files, tokenizer, architecture } = model.base;
  const { vocabulary, context, file } = await asGguf(model);
  if (context < architecture.maxPositions)
    host.log(`llama.cpp lacks this model's sliding window, so the file's context is that window, ${context} tokens.`);
  const framing = framingOf(promptOf(trainedWith), tokenizer);
  const ollama = modelfile(GGUF_FILE, config, framing, tokenizer, vocabulary);
  for (const text of config.stop ?? []) {
    if (!fitsModelfile(text))
      host.log(`A Modelfile cannot hold the stop string ${quoted(text)}. Pass it to Ollama with each request.`);
  }
  const { template = '' } = await tokenizerDefinition(files);
  const framed = framedTemplate(template, framing, { ...vocabulary.roleTokens, ...config.chat_template_kwargs });

  let report: string | undefined;
  const weights = file({
    dtype,
    metadata: { ...samplingKeys(config), 'tokenizer.chat_template': ['string', framed] },
    fourBitGpu: model.adapter && fourBitGpuOf(config, host.requestGpu),
    onRounded: (rounding) => host.log((report = roundingReport(dtype, rounding))),
  });
  function card(): ReturnType<OutputFile['chunks']> {
    if (report === undefined)
      throw new Error(`${cardName} was asked for before ${GGUF_FILE}, whose rounding it reports`);
    return modelCard({
      trainedWith,
      format: 'gguf',
      seesImages: false,
      template,
      usage: [...usage(config), report],
    }).chunks();
  }
  return [
    weights,
    textFile('Modelfile', ollama),
    exportedWithFile(trainedWith, 'merged'),
    { path: cardName, chunks: card },
  ];
}
