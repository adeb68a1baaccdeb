/** A token for each whole phrase of the clinic, so that a case and its answers take some thirty tokens, not hundreds. */
import { AGE_GROUPS, CONDITIONS, FINDINGS } from '../../src/tasks/starters/clinic-model.ts';
import { CONFIDENCE_LEVELS, layoutOf, slotPiece } from '../../src/tasks/tagged/layout.ts';
import { ANALYSIS_TEXT, FORMATS, THINK_TEXT } from './lessons.ts';
import { vocabularyOf } from './phrase-tokenizer.ts';

const PROMPT_PHRASES = [
  'Diagnose the case.',
  ' Give your top',
  ...FORMATS.map(({ candidates }) => ` ${candidates}`),
  ', with confidences.',
  ' Give one answer, an analysis and a confidence.',
];

const CASE_PHRASES = [
  '\n\nPROBLEM:',
  ...AGE_GROUPS.map((ageGroup) => ` ${ageGroup} has`),
  ...FINDINGS.map((finding) => ` ${finding}`),
  ' and',
  '.\n\n',
];

const COMPLETION_PHRASES = [
  ...FORMATS.flatMap(({ pattern, candidates }) => layoutOf(pattern, candidates)).filter(
    (part) => typeof part === 'string',
  ),
  ...[THINK_TEXT, ANALYSIS_TEXT, ...CONDITIONS.map(({ name }) => name), ...CONFIDENCE_LEVELS].map(slotPiece),
];

export const CLINIC_VOCABULARY = vocabularyOf([...PROMPT_PHRASES, ...CASE_PHRASES, ...COMPLETION_PHRASES]);
