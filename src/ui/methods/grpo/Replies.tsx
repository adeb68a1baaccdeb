/** The same held-out prompts, as the model answered them at the start and at the step in view. */
import { memo, useState, type ReactElement } from 'react';
import { IMAGE_MARK } from '../../../base/image-file.ts';
import { Button } from '../../controls/Button.tsx';
import { Icon } from '../../controls/Icon.tsx';
import { capitalised, twoDecimals } from '../../format.ts';
import type { PanelProps } from '../panel.ts';
import { readDetail, type Reply } from './detail.ts';
import './grpo.css';

/** So that the charts are in sight beneath them. */
const SHOWN_AT_FIRST = 3;

/** Text that may be longer than its box, and so must scroll by the keyboard too. */
function Text({ className, children }: { readonly className?: string; readonly children: string }): ReactElement {
  return (
    <p
      className={`replies-text ${className ?? ''}`}
      tabIndex={children.length > 100 || children.includes('\n') ? 0 : undefined}
    >
      {children || <i className="hint">Empty</i>}
    </p>
  );
}

function ReplyCell({ reply: given }: { readonly reply?: Reply }): ReactElement {
  if (!given) return <td />;
  const { reply, correct, rewards, reward } = given;
  const parts = Object.entries(rewards).map(([name, value]) => `${name} ${twoDecimals(value)}`);
  return (
    <td data-correct={correct}>
      <Text className="code">{reply.trim()}</Text>
      <p className="wrap hint replies-score">
        {correct !== undefined && (
          <strong className="row">
            <Icon name={correct ? 'check' : 'close'} /> {correct ? 'Right' : 'Wrong'}
          </strong>
        )}{' '}
        {parts.length > 1 && <strong>Reward {twoDecimals(reward)}</strong>} <span>{parts.join(' · ')}</span>
      </p>
    </td>
  );
}

function tally(replies: readonly Reply[]): string {
  const marked = replies.filter(({ correct }) => correct !== undefined);
  return marked.length > 0 ? `${marked.filter(({ correct }) => correct).length} of ${marked.length} right` : '';
}

export const Replies = memo(function Replies({ stages }: Pick<PanelProps, 'stages'>): ReactElement | null {
  const [isWhole, setWhole] = useState(false);
  const columns = stages
    .map(({ label, detail }) => ({ label: capitalised(label), replies: readDetail(detail).replies }))
    .filter(({ replies }) => replies.length > 0);
  const rows = columns.at(-1)?.replies;
  if (!rows) return null;
  return (
    <section className="card replies" aria-label="Replies before and after">
      <header className="row">
        <div className="grow">
          <h3>Replies before and after</h3>
          <p className="hint">
            The first held-out prompts, which the model never trains on.
            {columns.length === 1 && ' Each later evaluation answers them again.'}
          </p>
        </div>
        {rows.length > SHOWN_AT_FIRST && (
          <Button look="quiet" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
            {isWhole ? 'Show fewer' : `Show all ${rows.length}`}
          </Button>
        )}
      </header>
      <table>
        <thead>
          <tr>
            <th scope="col">Prompt</th>
            {columns.map(({ label, replies }) => (
              <th key={label} scope="col">
                {label} <span className="hint">{tally(replies)}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, isWhole ? undefined : SHOWN_AT_FIRST).map(({ prompt, references }, row) => (
            <tr key={row}>
              <th scope="row">
                <Text>{prompt.replaceAll(IMAGE_MARK, '').trim()}</Text>
                {references.length > 0 && (
                  <p className="hint ellipsis" title={references.join(' · ')}>
                    Right answer: {references.join(' · ')}
                  </p>
                )}
              </th>
              {columns.map(({ label, replies }) => (
                <ReplyCell key={label} reply={replies[row]?.prompt === prompt ? replies[row] : undefined} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
});
