/** How each model that ships with the studio is made. */
import type { Random } from '../../src/base/random.ts';
import type { StarterModel } from '../../src/base/starters.ts';
import { clinicCase } from '../../src/tasks/starters/clinic.ts';
import { PARITY_NUMBERS } from '../../src/tasks/starters/parity.ts';
import { ANIMALS_VOCABULARY, animalsLesson } from './animals.ts';
import { lessonOn, type Lesson } from './lessons.ts';
import { vocabularyOf, type Vocabulary } from './phrase-tokenizer.ts';
import { SCANS_ENCODER, SCANS_VOCABULARY, scansLesson } from './scans.ts';
import { SUMS_VOCABULARY, sumsLesson } from './sums.ts';
import { GAME_VOCABULARY, gameLesson, TOOLS_VOCABULARY, toolsLesson } from './turns.ts';
import { CLINIC_VOCABULARY } from './vocabulary.ts';

export interface Recipe {
  readonly vocabulary: Vocabulary;
  readonly shape: { readonly width: number; readonly mlpWidth: number; readonly layers: number };
  /** Makes it a vision model, whose encoder keeps its random weights. */
  readonly encoder?: typeof SCANS_ENCODER;
  /** Without it, the model keeps its random weights. Lessons are on training cases only. */
  readonly schooling?: { readonly steps: number; readonly lesson: (index: number, random: Random) => Lesson };
}

export const RECIPES: Readonly<Record<StarterModel, Recipe>> = {
  starter: {
    vocabulary: CLINIC_VOCABULARY,
    shape: { width: 64, mlpWidth: 256, layers: 3 },
    schooling: { steps: 1500, lesson: (index, random) => lessonOn(clinicCase('train', index), random) },
  },
  'starter:animals': {
    vocabulary: ANIMALS_VOCABULARY,
    shape: { width: 64, mlpWidth: 128, layers: 2 },
    schooling: { steps: 1000, lesson: animalsLesson },
  },
  'starter:sums': {
    vocabulary: SUMS_VOCABULARY,
    shape: { width: 64, mlpWidth: 128, layers: 2 },
    schooling: { steps: 2000, lesson: sumsLesson },
  },
  'starter:scans': {
    vocabulary: SCANS_VOCABULARY,
    shape: { width: 64, mlpWidth: 128, layers: 2 },
    encoder: SCANS_ENCODER,
    schooling: { steps: 1200, lesson: scansLesson },
  },
  'starter:tools': {
    vocabulary: TOOLS_VOCABULARY,
    shape: { width: 48, mlpWidth: 96, layers: 2 },
    schooling: { steps: 1500, lesson: toolsLesson },
  },
  'starter:game': {
    vocabulary: GAME_VOCABULARY,
    shape: { width: 48, mlpWidth: 96, layers: 2 },
    schooling: { steps: 1000, lesson: gameLesson },
  },
  'starter:blank': {
    // Its template adds no markers, so a reply carries straight on from the prompt's numbers.
    vocabulary: vocabularyOf(
      PARITY_NUMBERS.map((number) => ` ${number}`),
      "{% for message in messages %}{{ ' ' + message['content'] }}{% endfor %}",
    ),
    shape: { width: 32, mlpWidth: 64, layers: 2 },
  },
};
