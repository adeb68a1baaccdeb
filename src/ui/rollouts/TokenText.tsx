import { useMemo, useState, type KeyboardEvent, type PointerEvent, type ReactElement } from 'react';
import type { ShownRollout, Tokens } from '../../runs/folder/shown.ts';
import { counted, formatNumber, formatPercent } from '../format.ts';

/** The least stretch of a completion that is both whole tokens and whole characters. */
interface Span {
  /** Empty for the token that ended the completion. */
  readonly text: string;
  readonly tokens: number;
  /** Of its tokens together. Undefined when a grammar forced them all. */
  readonly probability?: number;
}

const graphemes = new Intl.Segmenter();

/** A character, as a reader counts them, may take several tokens: its bytes, or a letter and its accent. */
export function spansOf(text: ShownRollout['text'], { lengths, logprobs }: Tokens): Span[] {
  const starts = new Set([text.length]);
  for (const { index } of graphemes.segment(text)) starts.add(index);
  const spans: Span[] = [];
  let [first, start, end] = [0, 0, 0];
  lengths.forEach((length, index) => {
    end += length;
    if (index < lengths.length - 1 && (length === 0 || !starts.has(end))) return;
    const drawn = logprobs.slice(first, index + 1).filter((logprob) => logprob !== null);
    const probability = drawn.length > 0 ? Math.exp(drawn.reduce((total, each) => total + each)) : undefined;
    spans.push({ text: text.slice(start, end), tokens: index + 1 - first, probability });
    [first, start] = [index + 1, end];
  });
  return spans;
}

/** The least probability of each shade, from the palest. */
const SHADES = [0.9, 0.6, 0.3, 0.1, 0];

function shadeOf({ probability }: Span): number | 'forced' {
  return probability === undefined ? 'forced' : SHADES.findIndex((least) => probability >= least);
}

const STOP = 'end';

function readingOf({ text, tokens, probability }: Span): string {
  const what = text === '' ? 'The stop token' : JSON.stringify(text);
  const chance = probability === undefined ? 'forced by the grammar' : `probability ${formatNumber(probability)}`;
  return `${what}${tokens > 1 ? ` (${tokens} tokens)` : ''}: ${chance}`;
}

export function TokenLegend({ hasForced }: { readonly hasForced: boolean }): ReactElement {
  return (
    <p className="row wrap token-legend hint">
      A token's probability:
      {SHADES.map((least, shade) => (
        <span key={shade} className="token" data-shade={shade}>
          {least > 0 ? `≥ ${formatPercent(least)}` : `< ${formatPercent(SHADES[shade - 1])}`}
        </span>
      ))}
      {hasForced && (
        <span className="token" data-shade="forced">
          forced
        </span>
      )}
      Stronger colour was less expected. Point at one for its number.
    </p>
  );
}

/** A completion with each token shaded. It is one stop for Tab, and the arrow keys go from token to token. */
export function TokenText({ text, tokens }: { readonly text: string; readonly tokens: Tokens }): ReactElement {
  const spans = useMemo(() => spansOf(text, tokens), [text, tokens]);
  const [active, setActive] = useState<number>();
  const span = active === undefined ? undefined : spans.at(active);

  const onPointerOver = ({ target }: PointerEvent): void => {
    const { index } = (target as HTMLElement).dataset;
    if (index) setActive(Number(index));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const at = active ?? 0;
    const targets: Partial<Record<string, number>> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity };
    const target = targets[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(spans.length - 1, target));
    setActive(index);
    event.currentTarget.children.item(index)?.scrollIntoView({ block: 'nearest' });
  };

  return (
    <>
      <pre
        tabIndex={0}
        role="group"
        aria-label="Tokens"
        onPointerOver={onPointerOver}
        onPointerLeave={({ currentTarget }) => currentTarget.matches(':focus') || setActive(undefined)}
        onFocus={() => setActive(active ?? 0)}
        onBlur={() => setActive(undefined)}
        onKeyDown={onKeyDown}
      >
        {spans.map((each, index) => (
          <span
            key={index}
            className="token"
            data-index={index}
            data-shade={shadeOf(each)}
            data-active={index === active || undefined}
            data-mark={each.text === '' ? STOP : /^[\r\n]+$/.test(each.text) ? '↵' : undefined}
          >
            {each.text}
          </span>
        ))}
      </pre>
      <p className="token-reading hint" aria-live={span ? 'polite' : 'off'}>
        {span ? readingOf(span) : counted(tokens.lengths.length, 'token')}
      </p>
    </>
  );
}
