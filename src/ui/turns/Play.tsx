/** The user takes the model's place. Every move plays the episode again from its start, so it is always the editor's code that answers. */
import { proxy } from 'comlink';
import { useCallback, useEffect, useRef, useState, type KeyboardEvent, type ReactElement } from 'react';
import type { ToolSchema } from '../../base/chat.ts';
import { isMapping } from '../../config/fields.ts';
import type { ConfigValues } from '../../workers/config/protocol.ts';
import type { Played, PlayRequest } from '../../workers/turns/protocol.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { mayRunReward } from '../rewards/consent.ts';
import { Conversation } from '../rollouts/Conversation.tsx';
import { RewardValues } from '../rollouts/RewardValues.tsx';
import { useDraft } from '../state/draft.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { Transcript } from './Transcript.tsx';

interface Game extends PlayRequest {
  readonly values: ConfigValues;
}

function playGame({ values, ...request }: Game): Promise<Played> {
  const { draft } = useDraft.getState();
  const edits = [
    ...draft.edits.filter(({ key }) => !(key in values)),
    ...Object.entries(values).map(([key, value]) => ({ key, value })),
  ];
  return studio.call((api) => api.play({ ...draft, edits }, origins(), request, proxy(mayRunReward)));
}

const BLANKS: Readonly<Partial<Record<string, unknown>>> = {
  number: 0,
  integer: 0,
  boolean: true,
  array: [],
  object: {},
};

/** In the plain format, with a place for each argument. */
function blankCall({ function: { name, parameters } }: ToolSchema): string {
  const properties = Object.entries(isMapping(parameters?.properties) ? parameters.properties : {});
  const blankOf = (schema: unknown): unknown =>
    (isMapping(schema) ? ([schema.enum].flat()[0] ?? BLANKS[String(schema.type)]) : undefined) ?? '';
  const blanks = Object.fromEntries(properties.map(([key, schema]) => [key, blankOf(schema)]));
  return `<tool_call>${JSON.stringify({ name, arguments: blanks })}</tool_call>`;
}

function Progress({ played }: { readonly played: Played }): ReactElement {
  const { opening, exchanges, payment, notes = [], state, log, error } = played;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void box.current?.scrollTo(0, box.current.scrollHeight), [played]);
  return (
    <div ref={box} className="stack play-episode" role="log" aria-label="Your episode" tabIndex={0}>
      {opening.length > 0 && (
        <div className="well play-opening">
          <Conversation problem="" messages={opening} />
        </div>
      )}
      {exchanges.length > 0 && <Transcript {...played} player="you" />}
      {payment && <RewardValues {...payment} />}
      {notes.map((note) => (
        <p key={note} className="hint">
          {note}
        </p>
      ))}
      {error && <Notice tone="error">{error}</Notice>}
      {log && <pre className="play-log">{log}</pre>}
      {state !== undefined && JSON.stringify(state) !== '{}' && (
        <details>
          <summary className="hint">The state, which the model does not see</summary>
          <pre>{JSON.stringify(state, null, 2)}</pre>
        </details>
      )}
    </div>
  );
}

interface PlayProps {
  /** Over the Train form. Undefined while there is nothing to play. */
  readonly values?: ConfigValues;
  /** Code that came with a config is then asked about first. */
  readonly startsAtOnce?: boolean;
  /** Awaited whenever the user has the editor's code run. */
  readonly onStart: () => Promise<unknown>;
}

export function Play({ values, startsAtOnce, onStart }: PlayProps): ReactElement {
  const [game, setGame] = useState<Game | undefined>(
    startsAtOnce && values ? { values, episode: 0, replies: [] } : undefined,
  );
  const [text, setText] = useState('');
  const input = useRef<HTMLTextAreaElement>(null);
  const { value: played, error, isLoading } = useLoaded(useCallback(async () => game && playGame(game), [game]));
  const replies = played?.exchanges.map((exchange) => exchange.text) ?? [];
  const isStale = game && values && JSON.stringify(values) !== JSON.stringify(game.values);
  const canReply = !!values && !!played && played.opening.length > 0 && !played.ending;

  const move = (next: readonly string[], episode = game?.episode ?? 0): void => {
    input.current?.focus();
    if (values) void onStart().then(() => setGame({ values, episode, replies: next }));
  };
  const send = (): void => {
    if (!canReply || isLoading) return;
    move([...replies, text]);
    setText('');
  };
  const sendOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  };
  const insert = (tool: ToolSchema): void => {
    setText(text + blankCall(tool));
    input.current?.focus();
  };

  return (
    <section className="stack play" aria-label="Play" aria-busy={isLoading}>
      <div className="row">
        <h3 className="grow">Play {game && <span className="hint">episode {game.episode + 1}</span>}</h3>
        {game && (
          <>
            <Button look="quiet" icon="undo" disabled={replies.length === 0} onClick={() => move(replies.slice(0, -1))}>
              Take back
            </Button>
            <Button look="quiet" icon="refresh" disabled={!values} onClick={() => move([], game.episode + 1)}>
              New episode
            </Button>
          </>
        )}
      </div>
      {game ? (
        <>
          {error && <Notice tone="error">{error}</Notice>}
          {played ? <Progress played={played} /> : <p className="hint play-episode">Starting…</p>}
          {isStale && <Button onClick={() => move(game.replies)}>Replay with the new code</Button>}
          <div className="wrap">
            {played?.opening[0]?.tools?.map((tool) => (
              <Button
                key={tool.function.name}
                icon="plus"
                title={tool.function.description}
                disabled={!canReply}
                onClick={() => insert(tool)}
              >
                Call {tool.function.name}
              </Button>
            ))}
          </div>
          <div className="row play-reply">
            <textarea
              ref={input}
              autoFocus
              className="code grow"
              aria-label="Your reply"
              placeholder={played?.ending ? 'The episode is over.' : 'Reply as the model would. Enter sends.'}
              rows={2}
              spellCheck={false}
              value={text}
              onChange={({ target }) => setText(target.value)}
              onKeyDown={sendOnEnter}
            />
            <Button disabled={!canReply || isLoading} onClick={send}>
              Send
            </Button>
          </div>
        </>
      ) : (
        <div className="stack well play-start">
          <p>Take the model's place. You see what it would see, and what each turn is paid.</p>
          <Button icon="play" disabled={!values} onClick={() => move([])}>
            Play
          </Button>
        </div>
      )}
    </section>
  );
}
