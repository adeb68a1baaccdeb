/** Users' text in generated Markdown and Python, where it must stay text. */

function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function codeBlock(language: string, text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function inlineCode(text: string): string {
  const fence = fenceFor(text, 1);
  const space = fence.length > 1 ? ' ' : '';
  return `${fence}${space}${text.replace(/\s+/g, ' ')}${space}${fence}`;
}

/** Every JSON string is also a string in Python and in YAML, and has no line break. */
export function quoted(text: string): string {
  return JSON.stringify(text);
}

export function paragraphs(...parts: readonly (string | false)[]): string {
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
