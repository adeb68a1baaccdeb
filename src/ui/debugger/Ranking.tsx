/** A prompt's replies in their new order, and the pairs that the user marks among them. */
import { useState, type ReactElement } from 'react';
import { pairOf, type Check, type RankedGroup, type RankedRollout } from '../../runs/debugger/rank.ts';
import type { Pair } from '../../runs/folder/run-file.ts';
import { Button } from '../controls/Button.tsx';
import { Icon } from '../controls/Icon.tsx';
import { Table } from '../controls/Table.tsx';
import { formatCount, formatSigned, twoDecimals } from '../format.ts';
import { Conversation } from '../rollouts/Conversation.tsx';

export type MarkPair = (pair: Pair, isKept: boolean) => void;

function Reply({ text }: { readonly text: string }): ReactElement {
  // It may have to scroll.
  return (
    <pre tabIndex={text.length > 120 || text.includes('\n') ? 0 : undefined}>{text || <i>An empty completion.</i>}</pre>
  );
}

function Shift({ from, to }: { readonly from: string; readonly to: string }): ReactElement {
  return (
    <>
      {from !== to && <span className="hint">{from} → </span>}
      {to}
    </>
  );
}

interface RankingProps {
  readonly group: RankedGroup;
  readonly names: readonly string[];
  readonly onMark: MarkPair;
}

export function Ranking({ group, names, onMark }: RankingProps): ReactElement {
  const [picked, setPicked] = useState<number>();
  const better = group.rollouts.find(({ index }) => index === picked);
  const title = `Step ${formatCount(group.step)}, prompt ${group.group + 1}`;
  function pick(rollout: RankedRollout): void {
    if (better && better !== rollout) onMark(pairOf(group, better, rollout), true);
    setPicked(better ? undefined : rollout.index);
  }
  return (
    <section className="card debugger-card ranking" aria-label={title}>
      <h3>{title}</h3>
      <Conversation {...group} />
      {group.answers.length > 0 && <p className="hint">Right: {group.answers.join('; ')}</p>}
      <Table texts={['Reply']} numbers={['Reward', 'Advantage']} hasActions>
        {group.rollouts.map((rollout) => {
          const { index, text, correct, values, before, after, change } = rollout;
          const parts = names.map((name, i) => `${name} ${twoDecimals(values[i])}`);
          return (
            <tr key={index} data-change={change}>
              <td>
                <Reply text={text} />
                <p className="hint">
                  {[...(correct === undefined ? [] : [correct ? 'Right' : 'Wrong']), ...parts].join(' · ')}
                </p>
              </td>
              <td className="number">
                <Shift from={twoDecimals(before.reward)} to={twoDecimals(after.reward)} />
              </td>
              <td className="number">
                <Shift from={formatSigned(before.advantage)} to={formatSigned(after.advantage)} />
                {change && (
                  <p className="sign-change">
                    {change === 'reversed' ? 'changed sign' : after.advantage === 0 ? 'now 0' : 'was 0'}
                  </p>
                )}
              </td>
              <td className="number">
                <Button look={better === rollout ? 'primary' : 'quiet'} onClick={() => pick(rollout)}>
                  {!better ? 'Better than…' : better === rollout ? 'Cancel' : '…this one'}
                </Button>
              </td>
            </tr>
          );
        })}
      </Table>
    </section>
  );
}

export function Checks({
  checks,
  onMark,
}: {
  readonly checks: readonly Check[];
  readonly onMark: MarkPair;
}): ReactElement {
  return (
    <section className="stack card debugger-card" aria-label="Checks">
      <h3>
        Checks{' '}
        {checks.length > 0 && (
          <span className="hint">
            {checks.filter(({ passes }) => passes).length} of {checks.length} pass
          </span>
        )}
      </h3>
      {checks.length === 0 && (
        <p className="hint">Mark one reply as better than another, and the rewards must then pay it more.</p>
      )}
      {checks.map(({ pair, problem, better, worse, passes }) => (
        <div key={JSON.stringify(pair)} className="debugger-check" data-passes={passes}>
          <div className="row">
            <Icon name={passes ? 'check' : 'warning'} />
            <strong>{passes ? 'Passes' : 'Fails'}</strong>
            <span className="hint grow ellipsis" title={problem}>
              {problem}
            </span>
            <Button icon="trash" label="Remove this check" onClick={() => onMark(pair, false)} />
          </div>
          <p className="hint">Better, paid {twoDecimals(better.after.reward)}</p>
          <Reply text={better.text} />
          <p className="hint">Worse, paid {twoDecimals(worse.after.reward)}</p>
          <Reply text={worse.text} />
        </div>
      ))}
    </section>
  );
}
