import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { detailed, ReliabilityDiagram } from './AnswerCharts.tsx';

const DETAIL = {
  reliability: [{ lower: 0.2, upper: 0.3, count: 9, confidence: 0.3, accuracy: 0.3 }],
  distinctAnswers: [],
  answerMass: [],
  massByRank: [],
};

test.each([
  [0.001, 0, true],
  [0.001, 0.3, false],
  [0.4, -1, false],
  [NaN, NaN, false],
])('at ECE %d and skill %d, the warning about constant confidences is %s', (ece, skill, warns) => {
  const metrics = { eval_candidate_ece: ece, eval_brier_skill: skill };
  const stages = detailed([{ label: 'start', colour: 'grey', step: 0, metrics, detail: DETAIL }]);
  const page = renderToStaticMarkup(<ReliabilityDiagram stages={stages} absent={undefined} />);
  expect(page.includes('no more than a constant')).toBe(warns);
});
