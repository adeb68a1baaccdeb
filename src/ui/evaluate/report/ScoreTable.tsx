import { useState, type ReactElement } from 'react';
import { hasPaperValues } from '../../../eval/results.ts';
import { Segments } from '../../controls/Fields.tsx';
import type { Scored } from '../results.ts';
import { Difference, intervalsHint, LineHeader, ModelHeader, Value, type Line } from './Estimates.tsx';

const MAIN: readonly Line[] = [
  ['top1_accuracy', 'Top answer right', 'higher', 'Outputs whose top-ranked answer is right.'],
  ['hit_rate', 'Hit rate', 'higher', 'Outputs with at least one right answer.'],
  ['coverage', 'Coverage', 'higher', 'Different right answers a row.'],
  ['candidate_brier', 'Brier score', 'lower', 'The mean squared error of the stated confidences.'],
  ['brier_skill', 'Brier skill', 'higher', 'Above 0, it beats the best constant confidence.'],
  ['candidate_ece', 'ECE', 'lower', 'The mean gap between confidence and accuracy.'],
  ['candidate_auroc', 'AUROC', 'higher', 'How well confidence tells right answers from wrong ones.'],
  ['distinct_answers', 'Distinct answers', undefined, 'Different answers a row, over all its samples.'],
  ['format_rate', 'Format rate', 'higher', 'Outputs that could be parsed. Under a grammar it says nothing.'],
];

const SETS = { main: 'Main', sound: 'All', upstream: "The paper's" };
type MetricSet = keyof typeof SETS;

function linesOf(models: readonly Scored[], set: MetricSet): readonly Line[] {
  if (set === 'main') return MAIN;
  return [...new Set(models.flatMap(({ scores }) => Object.keys(scores[set])))].map((key) => [key, key]);
}

export function ScoreTable({ models }: { readonly models: readonly Scored[] }): ReactElement {
  const [set, setSet] = useState<MetricSet>('main');
  const { baseline } = models[0].scores;
  const asInPaper = models.filter(({ setUp }) => hasPaperValues(setUp)).map(({ look }) => look.label);
  const hasBaseline = set !== 'upstream';
  return (
    <section className="card eval-card" aria-label="Scores">
      <header className="row wrap">
        <h3>Scores</h3>
        <p className="grow hint">
          {set === 'upstream' && asInPaper.length > 0
            ? `As the paper's code has them, for ${asInPaper.join(', ')}: ece, auroc and confidence level ignore numbered confidences.`
            : intervalsHint(models.length)}
        </p>
        <Segments label="Metrics" value={set} options={SETS} onChange={setSet} />
      </header>
      <div className="eval-scroll" tabIndex={0} role="group" aria-label="Table of scores">
        <table className="table eval-table">
          <thead>
            <tr>
              <th scope="col">Metric</th>
              {models.map((model) => (
                <ModelHeader
                  key={model.look.label}
                  model={model}
                  note={`grammar ${model.setUp.grammar === 'off' ? 'off' : 'on'}`}
                />
              ))}
              {hasBaseline && (
                <th scope="col" title={`Always answers: ${baseline.answers.join(', ')}`}>
                  <strong>Baseline</strong>
                  <p className="hint">The commonest answers</p>
                </th>
              )}
            </tr>
          </thead>
          <tbody>
            {linesOf(models, set).map(([key, label, better, meaning]) => (
              <tr key={key}>
                <LineHeader line={[key, label, better, meaning]} />
                {models.map(({ look, scores }) => (
                  <td key={look.label}>
                    <Value of={(set === 'upstream' ? scores.upstream : scores.sound)[key]} />{' '}
                    <Difference of={scores.versusFirst[key]} better={better} />
                  </td>
                ))}
                {hasBaseline && <td>{key in baseline.metrics && <Value of={baseline.metrics[key]} />}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
