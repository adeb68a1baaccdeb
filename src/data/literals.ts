/** Values as JSON and Python write them. */
import { messageOf } from '../base/errors.ts';
import { MAX_DEPTH } from './limits.ts';
import { RowFault } from './table.ts';

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep.`;

function nestsDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => nestsDeeperThan(depth - 1, item));
}

const NOT_QUITE_JSON: Readonly<Record<string, string>> = { NaN: 'null', Infinity: '1e999999', ',': '' };

/** Also takes a comma after the last item, and the NaN (a missing value) and Infinity of Python's json module. */
export function parseLooseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // Strings match too, so that what is inside them is passed over.
    const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|Infinity|,(?=\s*[\]}])/g;
    try {
      value = JSON.parse(text.replace(tokens, (token) => NOT_QUITE_JSON[token] ?? token));
    } catch {
      throw new RowFault(`not valid JSON (${messageOf(error)}).`);
    }
  }
  if (nestsDeeperThan(MAX_DEPTH, value)) throw new RowFault(TOO_DEEP);
  return value;
}

export function jsonOrNothing(text: string): unknown {
  try {
    return parseLooseJson(text);
  } catch {
    return undefined;
  }
}

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '\\': '\\', "'": "'", '"': '"' };

function pythonString(literal: string): string {
  return literal
    .slice(1, -1)
    .replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|.)/g, (whole, code: string) =>
      code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? whole),
    );
}

const PYTHON_TOKEN = /(?:u|np\.\w+(?=\())?('[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?|[\w.+-]+|\S)/g;
const PYTHON_WORDS = new Map(
  Object.entries({ None: 'null', nan: 'null', True: 'true', False: 'false', '(': '[', ')': ']' }),
);

/** Rewrites a `repr` as JSON. NumPy leaves the commas out of its arrays, and wraps single values: `np.str_('a')`. */
function pythonAsJson(text: string): string {
  const tokens = Array.from(text.matchAll(PYTHON_TOKEN));
  const isSet = !tokens.some(([token]) => token === ':');
  let json = '';
  let valueEnd = Infinity;
  let isWrapped = false;
  for (const { 0: whole, 1: token, index } of tokens) {
    if (whole.startsWith('np.') || (isWrapped && token === ')')) {
      isWrapped = !isWrapped;
      continue;
    }
    if (index > valueEnd && !',:])}'.includes(token)) json += ',';
    valueEnd = ',:[({'.includes(token) ? Infinity : index + whole.length;
    if (/^['"]/.test(token)) json += JSON.stringify(pythonString(token));
    else if (isSet && '{}'.includes(token)) json += token === '{' ? '[' : ']';
    else json += PYTHON_WORDS.get(token) ?? token.replace(/(?<=\d)\.$/, '');
  }
  return json;
}

/** A list or an object that a table holds as text. Undefined if the text is neither. */
export function parseWritten(text: string): unknown {
  if (!/^\s*[[({]/.test(text)) return undefined;
  // Failing is slow, and JSON has no single quotes where a text would start.
  const mayBeJson = !/^[\s[({]*'/.test(text);
  try {
    return (mayBeJson ? undefined : jsonOrNothing(text)) ?? parseLooseJson(pythonAsJson(text));
  } catch {
    return undefined;
  }
}
