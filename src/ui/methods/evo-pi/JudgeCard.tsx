import { useId, type ReactElement } from 'react';
import { modelFor, ROLES, RULES } from '../../../methods/evo-pi/config.ts';
import { Notice } from '../../controls/Notice.tsx';
import { capitalised, counted, formatFixed } from '../../format.ts';
import type { RunRecord } from '../../state/run-record.ts';
import { judgeFileOf } from './banks.ts';

export function JudgeCard({ run }: { readonly run: RunRecord }): ReactElement {
  const titleId = useId();
  const { check, usage } = judgeFileOf(run.rounds.at(-1));
  const { config } = run.info;
  const roles = ROLES.flatMap((role) => {
    const named = modelFor(config, role);
    if (!named) return [];
    const { requests = 0, promptTokens = 0, completionTokens = 0 } = usage?.[role] ?? {};
    const who = named.model === RULES ? 'a few rules about toy scans' : named.model;
    const spent = `${counted(requests, 'request')} and ${counted(promptTokens + completionTokens, 'token')} by the last round`;
    return `${capitalised(role)}: ${who}${requests > 0 ? `, ${spent}` : ''}.`;
  });
  const scores =
    check &&
    ([
      ['Follows it', check.follows],
      ['Breaks it', check.breaks],
      ['Only repeats it', check.parrots],
      ...(check.agrees === undefined ? [] : [['Only says yes', check.agrees] as const]),
    ] as const);
  return (
    <section className="chart-card text-card" aria-labelledby={titleId}>
      <h3 id={titleId}>Judge check</h3>
      {check && scores ? (
        <>
          <p className="hint">
            On {counted(check.traces, 'labelled trace')} for {counted(check.principles, 'principle')}. An AUC of 0.5 is
            chance.
          </p>
          <p>
            <strong className="judge-auc">AUC {formatFixed(check.auc, 2)}</strong>{' '}
            {check.interval && (
              <span className="hint">95%: {check.interval.map((end) => formatFixed(end, 2)).join(' to ')}</span>
            )}
          </p>
          <dl className="judge-scores" aria-label="Mean score of reasoning that">
            {scores.map(([label, score]) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd className="bar">
                  <span style={{ width: `${100 * score}%` }} />
                </dd>
                <dd>{formatFixed(score, 2)}</dd>
              </div>
            ))}
          </dl>
          {check.warnings.length > 0 && <Notice tone="warning">{check.warnings.join('\n')}</Notice>}
        </>
      ) : (
        <p className="hint">
          {config.evo_judge_check ? 'These principles have no labelled traces.' : 'Not run: evo_judge_check is off.'}
        </p>
      )}
      <p className="hint">{roles.join(' ')}</p>
    </section>
  );
}
