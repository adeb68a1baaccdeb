import type { ReactElement } from 'react';
import { twoDecimals } from '../format.ts';
import './marks.css';

interface RewardValuesProps {
  /** Unweighted. Null where one gave no value. */
  readonly rewards: Readonly<Record<string, number | null>>;
  readonly total?: number | null;
}

/** What each reward paid for one reply. A total that would only repeat the one reward is left out. */
export function RewardValues({ rewards, total }: RewardValuesProps): ReactElement {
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
