/** The rewards, and what can be measured of replies of any form. A line that no model has a value for is left out. */
import type { ReactElement } from 'react';
import type { ModelResult } from '../../../eval/results.ts';
import { ReliabilityChart } from '../../charts/ReliabilityChart.tsx';
import { lineStyle } from '../../charts/style.ts';
import { formatFixed, formatNumber } from '../../format.ts';
import { Difference, intervalsHint, LineHeader, ModelHeader, Value, type Line } from './Estimates.tsx';

const OF_ANSWERS: readonly Line[] = [
  ['format_rate', 'Answer found', 'higher', 'Replies in which the extractor found an answer.'],
  ['answer_confidence', "Answer's probability", undefined, 'The mean probability that the model gave to its answer.'],
  ['answer_brier', 'Brier score', 'lower', "The squared error of the answer's own probability."],
  ['answer_ece', 'ECE', 'lower', 'The mean gap between that probability and accuracy.'],
  ['answer_auroc', 'AUROC', 'higher', 'How well that probability tells right answers from wrong ones.'],
];

const OF_REPLIES: readonly Line[] = [
  ['distinct_completions', 'Distinct replies', undefined, "Of a prompt's replies, the share that differ."],
  ['distinct_2', 'Distinct word pairs', undefined, 'Of all word pairs, the share that differ.'],
  ['mean_length', 'Tokens a reply', undefined, 'The mean length.'],
];

function linesOf(results: readonly ModelResult[]): Line[] {
  const rewards = results.flatMap(({ setUp }) =>
    (setUp.rewards?.each ?? []).map(({ name, logName, weight }): Line => [
      `rewards/${logName}/mean`,
      `Reward: ${name}`,
      weight < 0 ? 'lower' : 'higher',
      `Its mean, before its weight of ${formatNumber(weight)}.`,
    ]),
  );
  const passes = results.map(({ setUp: { samples } }): Line => [
    `pass@${samples}`,
    `Right in ${samples} tries`,
    'higher',
    'Prompts with at least one right reply.',
  ]);
  const all: Line[] = [
    ['reward', 'Total reward', 'higher', 'The weighted sum of the rewards, which training raises.'],
    ...rewards,
    ['accuracy', 'Accuracy', 'higher', 'Replies whose answer matches a right one.'],
    ...passes,
    ...OF_ANSWERS,
    ...OF_REPLIES,
  ];
  const measured = all.filter(([key]) => results.some(({ taskScores }) => taskScores?.metrics[key]));
  return [...new Map(measured.map((line) => [line[0], line])).values()];
}

export function TaskScores({ results }: { readonly results: readonly ModelResult[] }): ReactElement | null {
  const models = results.flatMap(({ taskScores: scores, ...result }, index) =>
    scores ? { ...result, scores, look: { ...lineStyle(index), label: result.setUp.name } } : [],
  );
  if (models.length === 0) return null;
  // Beside the table of a format pattern's scores, it needs a name of its own.
  const title = results.some(({ scores }) => scores) ? 'Rewards' : 'Scores';
  const calibrated = models.flatMap(({ look, scores: { reliability: bins, metrics } }) =>
    bins ? { ...look, bins, value: `ECE ${formatFixed(metrics.answer_ece.value, 2)}` } : [],
  );
  return (
    <div className="eval-task-scores">
      <section className="card eval-card" aria-label={title}>
        <header className="row wrap">
          <h3>{title}</h3>
          <p className="grow hint">{intervalsHint(models.length)}</p>
        </header>
        <div className="eval-scroll" tabIndex={0} role="group" aria-label={`Table of ${title.toLowerCase()}`}>
          <table className="table eval-table">
            <thead>
              <tr>
                <th scope="col">Metric</th>
                {models.map((model) => (
                  <ModelHeader key={model.look.label} model={model} />
                ))}
              </tr>
            </thead>
            <tbody>
              {linesOf(results).map((line) => (
                <tr key={line[0]}>
                  <LineHeader line={line} />
                  {models.map(({ look, scores }) => (
                    <td key={look.label}>
                      <Value of={scores.metrics[line[0]]} />{' '}
                      <Difference of={scores.versusFirst[line[0]]} better={line[2]} />
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </section>
      {calibrated.length > 0 && (
        <div className="chart-grid">
          <ReliabilityChart
            hint="Accuracy by the answer's own probability; the diagonal is honest."
            series={calibrated}
          />
        </div>
      )}
    </div>
  );
}
