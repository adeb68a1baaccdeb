/** An episode, turn by turn. All that a model or an environment wrote is shown as text. */
import { Fragment, type ReactElement } from 'react';
import type { ShownEpisode } from '../../runs/folder/shown.ts';
import { environmentReward } from '../../tasks/turns/episode.ts';
import { Icon } from '../controls/Icon.tsx';
import { counted, formatNumber } from '../format.ts';
import { TokenText } from '../rollouts/TokenText.tsx';
import './transcript.css';

const LIMITS = { max_turns: 'out of turns', max_completion_length: 'out of tokens', done: undefined };

interface TranscriptProps extends Partial<Pick<ShownEpisode, 'ending' | 'success'>> {
  readonly exchanges: ShownEpisode['exchanges'];
  /** Who took the model's turns. */
  readonly player?: string;
  readonly isShaded?: boolean;
}

function Outcome({ exchanges, ending, success }: TranscriptProps): ReactElement {
  const isPaid = exchanges.some(({ reward }) => reward !== undefined);
  const facts = [
    counted(exchanges.length, 'turn'),
    ending && LIMITS[ending],
    isPaid && `paid ${formatNumber(environmentReward({ exchanges }))}`,
  ];
  return (
    <p className="wrap transcript-outcome" data-success={success}>
      {success !== undefined && (
        <strong className="row">
          <Icon name={success ? 'check' : 'close'} /> {success ? 'Success' : 'No success'}
        </strong>
      )}{' '}
      <span className="hint">{facts.filter(Boolean).join(' · ')}</span>
    </p>
  );
}

export function Transcript(props: TranscriptProps): ReactElement {
  const { exchanges, ending, player = 'model', isShaded } = props;
  return (
    <div className="transcript" role="group" aria-label="Episode">
      <ol>
        {exchanges.map(({ text, tokens, answers, reward }, turn) => (
          <Fragment key={turn}>
            <li data-role="assistant">
              <span className="hint">{player}</span>
              <div>
                {isShaded && tokens ? <TokenText text={text} tokens={tokens} /> : <pre>{text || <i>empty</i>}</pre>}
              </div>
              {reward !== undefined && (
                <output
                  aria-label={`Reward of turn ${turn + 1}`}
                  aria-live="off"
                  title="What this turn was paid"
                  data-sign={Math.sign(reward)}
                >
                  {reward > 0 && '+'}
                  {formatNumber(reward)}
                </output>
              )}
            </li>
            {answers.map(({ role, name, content, failed }, place) => (
              <li key={place} data-role={role} data-failed={failed}>
                <span className="hint" title={name}>
                  {role === 'tool' ? 'tool' : 'env'}
                </span>
                <pre tabIndex={content.length > 200 || content.includes('\n') ? 0 : undefined}>
                  {content || <i>empty</i>}
                </pre>
              </li>
            ))}
          </Fragment>
        ))}
      </ol>
      {ending && <Outcome {...props} />}
    </div>
  );
}
