import type { ReactElement } from 'react';
import type { QualityReward } from '../../../methods/rlpr/reward-check.ts';
import { ChartSubject } from '../../charts/ChartCard.tsx';
import { LineChart } from '../../charts/LineChart.tsx';
import { IDEAL, lineStyle } from '../../charts/style.ts';
import { Button } from '../../controls/Button.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { Table } from '../../controls/Table.tsx';
import { downloadJson } from '../../download.ts';
import { counted, formatFixed } from '../../format.ts';
import { useRewardCheck } from './checking.ts';
import './rlpr.css';

const REWARDS: Readonly<Record<QualityReward, readonly [label: string, meaning: string]>> = {
  probability: ['Probability reward', "The mean probability of the reference's tokens after the response's reasoning"],
  likelihood: ['Likelihood', 'Their geometric mean'],
  rule: ['Rule verifier', "Whether the answer has the reference's words or value"],
  judge: ['Judge', 'Its probability of Yes against No, asked whether the two mean the same'],
};

function Hint(): ReactElement {
  return (
    <section className="empty-state">
      <h2>Can a reward tell right from wrong?</h2>
      <p className="empty-lead">
        Before you train with RLPR, see how well its reward ranks responses that you have marked, beside the likelihood,
        a rule and a judge. Drop a JSON Lines file with a question a line, or use the example.
      </p>
      <pre className="empty-drop">
        {'{"question": "What is 6 times 7?", "reference": "42", "responses": [\n' +
          '  {"text": "Six sevens are 42.", "correct": true},\n' +
          '  {"text": "6 and 7 make 13.", "correct": false}]}'}
      </pre>
    </section>
  );
}

export function RewardCheckReport(): ReactElement {
  const report = useRewardCheck((state) => state.report);
  if (!report) return <Hint />;
  const { file, model, judge, questions, responses, rewards, notices } = report;
  const save = (): void => downloadJson('reward-quality.json', report);
  return (
    <>
      <section className="row wrap band run-header" aria-label="Reward check">
        <div className="run-title">
          <h2 className="ellipsis">{file}</h2>
          <p className="ellipsis">
            {counted(questions, 'question')} and {counted(responses, 'response')}, scored by {model}
            {judge && ` and judged by ${judge}`}. This is kept until the tab closes.
          </p>
        </div>
        <Button icon="download" onClick={save}>
          JSON
        </Button>
      </section>
      <div className="scrolling-cards reward-report" role="region" aria-label="Results" tabIndex={0}>
        {notices.length > 0 && <Notice tone="info">{notices.join('\n')}</Notice>}
        <section className="card eval-card" aria-label="AUC">
          <h3>AUC</h3>
          <p className="hint">
            The chance that a right response outscores a wrong one to the same question. 0.5 is chance.
          </p>
          <Table texts={['Reward']} numbers={['AUC', '95% interval']}>
            {rewards.map(({ name, auc, interval }) => (
              <tr key={name}>
                <th scope="row">
                  {REWARDS[name][0]} <p className="hint">{REWARDS[name][1]}</p>
                </th>
                <td className="number">{formatFixed(auc)}</td>
                <td className="number">{interval?.map((end) => formatFixed(end)).join(' to ') ?? '–'}</td>
              </tr>
            ))}
          </Table>
        </section>
        <ChartSubject value={file}>
          <div className="chart-grid">
            <LineChart
              title="ROC curves"
              hint="Right responses that pass a threshold, as the mean over questions. Towards the top left is better."
              wide
              x={{ label: 'wrong responses that pass', share: true }}
              y={{ share: true }}
              series={[
                ...rewards.map(({ name, curve: y, auc }, index) => ({
                  ...lineStyle(index),
                  label: REWARDS[name][0],
                  value: formatFixed(auc),
                  x: y.map((_, step) => step / (y.length - 1)),
                  y,
                })),
                { ...IDEAL, label: 'chance', x: [0, 1], y: [0, 1] },
              ]}
            />
          </div>
        </ChartSubject>
      </div>
    </>
  );
}
