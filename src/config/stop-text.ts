/** A stop string on one line of a text box. A backslash that begins no escape stands for itself. */

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '\\': '\\' };

export function readStop(line: string): string {
  return line.replace(/\\([nrt\\])/g, (_, letter: string) => ESCAPES[letter]);
}

export function writeStop(stop: string): string {
  return stop.replace(/[\n\r\t\\]/g, (character) => JSON.stringify(character).slice(1, -1));
}
