import type { ReactElement } from 'react';
import { wordsAndCalls } from '../../base/chat.ts';
import type { ChatMessage } from '../../model/types.ts';
import type { ShownGroup } from '../../runs/folder/shown.ts';
import { wordsOf } from '../data/RowParts.tsx';
import { counted } from '../format.ts';
import './marks.css';

type Prompt = Pick<ShownGroup, 'problem' | 'messages' | 'images'>;

/** In characters. More than this before the question is folded away. */
const LONGEST_LEAD_IN = 240;

/** Its last question, for a list of prompts. */
export function questionOf({ problem, messages, images }: Prompt): string {
  return wordsOf({ problem: messages?.findLast(({ role }) => role === 'user')?.content ?? problem, images });
}

function Words({ children: text }: { readonly children: string }): ReactElement {
  // It may have to scroll.
  return (
    <p className="turn-text" tabIndex={text.length > 200 || text.includes('\n') ? 0 : undefined}>
      {text}
    </p>
  );
}

function Turns({ turns, images }: Pick<Prompt, 'images'> & { readonly turns: readonly Turn[] }): ReactElement {
  return (
    <ul className="turns">
      {turns.map(({ speaker, content }, index) => (
        <li key={index}>
          <span className="hint">{speaker}</span> <Words>{wordsOf({ problem: content, images })}</Words>
        </li>
      ))}
    </ul>
  );
}

interface Turn extends Pick<ChatMessage, 'content'> {
  readonly speaker: ChatMessage['role'] | 'prefill' | 'tools';
}

/** A prompt's turns, each under its role. An assistant's last turn is a prefill, which every rollout goes on from. */
export function Conversation({ problem, messages, images }: Prompt): ReactElement {
  if (!messages) {
    const words = wordsOf({ problem, images });
    return words || images ? <Words>{words}</Words> : <i>This run's log has the prompt only as token ids.</i>;
  }
  const turns = messages.flatMap((message, index): Turn[] => [
    ...(message.tools
      ? [{ speaker: 'tools', content: message.tools.map((tool) => tool.function.name).join(', ') } as const]
      : []),
    {
      speaker: message.role === 'assistant' && index === messages.length - 1 ? 'prefill' : message.role,
      content: wordsAndCalls(message),
    },
  ]);
  const leadIn = turns.slice(
    0,
    Math.max(
      0,
      turns.findLastIndex(({ speaker }) => speaker === 'user'),
    ),
  );
  const isFolded = leadIn.map(({ content }) => content).join('').length > LONGEST_LEAD_IN;
  return (
    <div>
      {isFolded && (
        <details>
          <summary className="hint">
            {leadIn.length === 1 && leadIn[0].speaker === 'system'
              ? 'System message'
              : counted(leadIn.length, 'earlier message')}
          </summary>
          <Turns turns={leadIn} images={images} />
        </details>
      )}
      <Turns turns={turns.slice(isFolded ? leadIn.length : 0)} images={images} />
    </div>
  );
}
