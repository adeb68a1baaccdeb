import type { ReactElement } from 'react';
import type { ProbedPiece } from '../../rewards/reward.ts';
import { formatPercent } from '../format.ts';
import './probed-text.css';

/** The reference answer, with the probability that each of its tokens had after this rollout's reasoning. */
export function ProbedText({ pieces }: { readonly pieces: readonly ProbedPiece[] }): ReactElement {
  return (
    <div className="probed" role="group" aria-label="The reference after this reasoning">
      <span className="hint">Reference</span>
      {pieces.map(({ text, probability }, index) => (
        <span
          key={index}
          className="probed-piece"
          style={{
            background: `color-mix(in srgb, var(--series-3) ${Math.round(6 + 40 * probability)}%, var(--surface))`,
          }}
        >
          <code>{text.trim() || '␣'}</code> {formatPercent(probability)}
        </span>
      ))}
    </div>
  );
}
