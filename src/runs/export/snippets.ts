/** The code in a model card, which runs the weights beside it. */
import type { TrainConfig } from '../../methods/registry.ts';
import type { ChatMessage } from '../../model/types.ts';
import { quoted } from './markdown.ts';

/** Stands for the prompt in `messages`. */
export const PROMPT = '\u0000case\u0000';

export interface Usage {
  readonly config: TrainConfig;
  readonly messages: readonly ChatMessage[];
  readonly isAdapter: boolean;
  readonly seesImages: boolean;
  readonly hasOwnTokenizer?: boolean;
  /** Of an adapter's base that is not on the Hub, from the card's folder. */
  readonly basePath?: string;
  /** The whole prompt, if it goes through no chat template. */
  readonly rawText?: string;
}

function expression(content: string): string {
  const terms = content.split(PROMPT).flatMap((part, index) => [index > 0 && 'prompt', part !== '' && quoted(part)]);
  return terms.filter(Boolean).join(' + ') || '""';
}

export function pythonSnippet(usage: Usage): string {
  const { config, messages, isAdapter, seesImages, hasOwnTokenizer, rawText, basePath } = usage;
  const [loader, reader] = seesImages
    ? ['AutoModelForImageTextToText', 'AutoProcessor']
    : ['AutoModelForCausalLM', 'PreTrainedTokenizerFast'];
  const revision =
    isAdapter && !basePath && config.model_revision !== 'main' ? `, revision=${quoted(config.model_revision)}` : '';
  const source = isAdapter ? `base${revision}` : 'folder';
  const contentOf = ({ role, content }: ChatMessage): string =>
    seesImages
      ? `[${role === 'user' ? '{"type": "image", "image": image}, ' : ''}{"type": "text", "text": ${expression(content)}}]`
      : expression(content);
  const sampling = [
    `max_new_tokens=${config.max_completion_length}`,
    'do_sample=True',
    `temperature=${config.temperature.toPrecision(3)}`,
    `top_k=${config.top_k ?? 0}`,
    `top_p=${config.top_p}`,
    `repetition_penalty=${config.repetition_penalty.toPrecision(3)}`,
    ...(config.min_p ? [`min_p=${config.min_p}`] : []),
    ...(config.stop
      ? [`stop_strings=[${config.stop.map(quoted).join(', ')}]`, `tokenizer=tokenizer${seesImages ? '.tokenizer' : ''}`]
      : []),
  ];
  const chat = [
    'messages = [',
    ...messages.map((message) => `    {"role": "${message.role}", "content": ${contentOf(message)}},`),
    ']',
    'inputs = tokenizer.apply_chat_template(',
    '    messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"',
    ')',
  ];
  const lines = [
    isAdapter && 'from peft import PeftModel',
    seesImages && 'from PIL import Image',
    `from transformers import ${loader}, ${reader}`,
    '',
    'folder = "."',
    isAdapter &&
      `base = ${quoted(basePath ?? config.model_name_or_path)}${basePath ? "  # The base model's folder." : ''}`,
    'prompt = "Write your prompt here."',
    seesImages && 'image = Image.new("RGB", (256, 256), "grey")  # Or your own: Image.open("image.png").convert("RGB")',
    '',
    `tokenizer = ${reader}.from_pretrained(${hasOwnTokenizer && !seesImages ? 'folder' : source}${seesImages ? ', do_image_splitting=False' : ''})`,
    seesImages && 'tokenizer.chat_template = tokenizer.chat_template or tokenizer.tokenizer.chat_template',
    `model = ${loader}.from_pretrained(${source}, dtype="float32")`,
    isAdapter && 'model = PeftModel.from_pretrained(model, folder)',
    ...(rawText === undefined ? chat : [`inputs = tokenizer(${expression(rawText)}, return_tensors="pt")`]),
    `ids = model.generate(**inputs, ${sampling.join(', ')})`,
    'print(tokenizer.decode(ids[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))',
  ];
  return lines.filter((line) => line !== false).join('\n');
}
