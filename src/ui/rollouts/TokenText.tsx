import { useMemo, useState, type KeyboardEvent, type PointerEvent, type ReactElement } from 'react';
import type { Tokens } from '../../runs/folder/shown.ts';
import { counted, formatNumber, formatPercent } from '../format.ts';
import { shadeOf, SHADES, spansOf, type Span } from './spans.ts';

const STOP = 'end';

function readingOf({ text, tokens, probability }: Span): string {
  const what = text === '' ? 'The stop token' : JSON.stringify(text);
  const chance = probability === undefined ? 'forced by the grammar' : `probability ${formatNumber(probability)}`;
  return `${what}${tokens > 1 ? ` (${tokens} tokens)` : ''}: ${chance}`;
}

export function TokenLegend({ hasForced }: { readonly hasForced: boolean }): ReactElement {
  return (
    <p className="token-legend hint">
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
