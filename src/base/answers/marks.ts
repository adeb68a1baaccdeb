/** The ways in which a worked solution marks its answer. */

const BOX = /\\(?:boxed|fbox)(?![a-z])\s*/g;

/** What the box holds whose command `rest` follows. Undefined if it never closes. */
function contentOf(rest: string): string | undefined {
  if (!rest.startsWith('{')) return /^[^\s$]+/.exec(rest)?.[0].replace(/[.,]$/, '');
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(/\\.|[{}]/gs)) {
    if (token === '{') depth++;
    else if (token === '}' && --depth === 0) return rest.slice(1, index);
  }
  return undefined;
}

/** `\boxed{\frac{9}{2}}`, `\fbox{3}` or `\boxed 3`. */
export function lastBox(text: string): string | undefined {
  const box = Array.from(text.matchAll(BOX)).at(-1);
  return box && contentOf(text.slice(box.index + box[0].length));
}

export function boxesIn(text: string): { content: string; start: number; end: number }[] {
  return Array.from(text.matchAll(BOX)).flatMap(({ 0: command, index: start }) => {
    const content = contentOf(text.slice(start + command.length));
    return content === undefined ? [] : { content, start, end: start + command.length + content.length + 2 };
  });
}

/** The rest of the line after GSM8K's `####`. */
export function afterHashes(text: string): string | undefined {
  const at = text.lastIndexOf('####');
  const [line, ...below] = at < 0 || /\S/.test(text[at - 1] ?? '') ? [''] : text.slice(at + 4).split('\n');
  // With more below it, it is a heading, unless it is a number.
  return (below.length === 0 || /^ *-?[\d,./]*\d *$/.test(line) ? line.trim() : '') || undefined;
}

/** What a worked solution comes to: GSM8K's mark, or else MATH's last box. */
export function finalAnswer(text: string): string | undefined {
  const marked = afterHashes(text);
  return (marked ? (lastBox(marked) ?? marked) : lastBox(text))?.trim() || undefined;
}
