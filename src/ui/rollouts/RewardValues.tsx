import type { ReactElement } from 'react';
import type { Payment } from '../../rewards/score.ts';
import { twoDecimals } from '../format.ts';
import './marks.css';

/** What each reward paid for one reply. A total that would only repeat the one reward is left out. */
export function RewardValues({ rewards, reward: total }: Payment): ReactElement {
  const each = Object.entries(rewards);
  const hasTotal = total !== undefined && (each.length > 1 || twoDecimals(total) !== twoDecimals(each.at(0)?.[1]));
  return (
    <ul className="wrap reward-values" aria-label="Rewards">
      {[...(hasTotal ? [['Total reward', total] as const] : []), ...each].map(([name, value]) => (
        <li key={name}>
          {name} <strong>{value === null ? 'no value' : twoDecimals(value)}</strong>
        </li>
      ))}
    </ul>
  );
}
