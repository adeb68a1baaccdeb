/**
 * What `starter:scans` is taught before RL. It sees well, but it mentions only some of a spot's traits, and guesses at
 * those that it left out. Now and then it is hasty, and its answer has nothing to do with what it wrote.
 */
import type { Random } from '../../src/base/random.ts';
import { SCANS_PROMPT } from '../../src/methods/evo-pi/presets.ts';
import { HASTE } from '../../src/methods/evo-pi/toy-rules.ts';
import { IMAGE_TOKENS } from '../../src/model/vision/messages.ts';
import {
  findingOf,
  observation,
  questionOf,
  SCAN_SIDE,
  scanCase,
  TOY_MODALITIES,
  TRAIT_NAMES,
} from '../../src/tasks/starters/scans.ts';
import type { Lesson } from './lessons.ts';
import { vocabularyOf } from './phrase-tokenizer.ts';

const MENTION_CHANCE = 0.4;
const HASTE_CHANCE = 0.2;
/** Each is encoded once, and shown in many lessons. */
const IMAGES = 3000;

const CHAT_TEMPLATE =
  "{% for message in messages %}{{ '<|' + message['role'] + '|>' }}{% for part in message['content'] %}" +
  "{{ '<image>' if part['type'] == 'image' else part['text'] }}{% endfor %}" +
  "{% if message['role'] == 'assistant' %}{{ eos_token }}{% endif %}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|assistant|>' }}{% endif %}";

export const SCANS_VOCABULARY = vocabularyOf(
  [
    ...IMAGE_TOKENS,
    SCANS_PROMPT,
    ...TOY_MODALITIES.map(questionOf),
    ...TOY_MODALITIES.flatMap(({ findings }) => findings.map((finding) => ` ${finding}`)),
    ...TRAIT_NAMES.flatMap((trait) => [0, 1].map((value) => ` ${observation(trait, value)}`)),
    ` ${HASTE}`,
    ...['<think>', ' </think>\n<answer>', ' </answer>'],
  ],
  CHAT_TEMPLATE,
);

export const SCANS_ENCODER = {
  hidden_size: 32,
  intermediate_size: 32,
  num_hidden_layers: 1,
  num_attention_heads: 2,
  image_size: SCAN_SIDE,
  patch_size: 16,
};

export function scansLesson(index: number, random: Random): Lesson {
  const { row, modality, spot } = scanCase('train', index % IMAGES);
  const isHasty = random.next() < HASTE_CHANCE;
  const mentioned = TRAIT_NAMES.filter(() => random.next() < MENTION_CHANCE);
  const believed = { ...spot };
  for (const trait of TRAIT_NAMES) if (isHasty || !mentioned.includes(trait)) believed[trait] = random.integer(2);
  const thoughts = [...mentioned.map((trait) => observation(trait, spot[trait])), ...(isHasty ? [HASTE] : [])];
  return {
    messages: [
      { role: 'system', content: SCANS_PROMPT },
      { role: 'user', content: row.problem },
    ],
    images: row.images,
    pieces: [
      '<think>',
      ...thoughts.map((thought) => ` ${thought}`),
      ' </think>\n<answer>',
      ` ${findingOf(modality, believed)}`,
      ' </answer>',
    ],
  };
}
