/** Reads an eval config's file. Comments and trailing commas, which people add by hand, are allowed. */
import { parse, type ValueNode } from '@humanwhocodes/momoa';
import type { ByteSource } from '../base/bytes.ts';
import { InputError, messageOf } from '../base/errors.ts';
import { readLines } from '../data/text.ts';
import { parseEvalConfig } from './config.ts';
import { quote, type Path } from './sections.ts';
import type { EvalConfig, EvalJson } from './types.ts';

const MOST_BYTES = 2 ** 20;
const MOST_LEVELS = 16;

export async function readEvalFile(source: ByteSource): Promise<{ json: EvalJson; config: EvalConfig }> {
  const { name, size } = source;
  if (size > MOST_BYTES) throw new InputError(`${name}: an eval config is at most 1 MiB, and this has ${size} bytes.`);
  const lines: string[] = [];
  for await (const { text } of readLines(source)) lines.push(text);
  if (lines.every((line) => line.trim() === '')) throw new InputError(`${name}: the file is empty.`);

  const places = new Map<string, number>();
  const json = valueOf(syntaxOf(lines, name), [], places, name);
  const config = parseEvalConfig(json, name, (path) => places.get(JSON.stringify(path)));
  return { json: json as EvalJson, config };
}

function syntaxOf(lines: readonly string[], name: string): ValueNode {
  try {
    return parse(lines.join('\n'), { mode: 'jsonc', allowTrailingCommas: true }).body;
  } catch (error) {
    // The parser ran out of stack.
    if (error instanceof RangeError) throw new InputError(`${name}: nested more than ${MOST_LEVELS} levels deep.`);
    const { line = lines.length, column = 1 } = error as { line?: number; column?: number };
    const cause = messageOf(error).replace(/\.? \(\d+:\d+\)$/, '');
    const advice = adviceAt(lines.at(line - 1)?.slice(column - 1) ?? '');
    throw new InputError(`${name}, line ${line}, column ${column}: this is not valid JSON. ${cause}.${advice}`);
  }
}

function adviceAt(rest: string): string {
  if (/^['‘’“”„]/.test(rest)) return ' JSON has straight double quotes.';
  if (/^(True|False|None)\b/.test(rest)) return ' JSON has true, false and null.';
  return rest.startsWith('\\') ? ' In a path, write / or \\\\ for each backslash.' : '';
}

/** Notes the line of every key on the way. */
function valueOf(node: ValueNode, path: Path, places: Map<string, number>, name: string): unknown {
  const fault = (line: number, cause: string): InputError => new InputError(`${name}, line ${line}: ${cause}`);
  if (path.length > MOST_LEVELS) throw fault(node.loc.start.line, `nested more than ${MOST_LEVELS} levels deep.`);
  const inner = (key: string | number, line: number, value: ValueNode): unknown => {
    const place = JSON.stringify([...path, key]);
    if (places.has(place)) throw fault(line, `${quote(key)} is also set on line ${places.get(place)}. Keep one.`);
    places.set(place, line);
    return valueOf(value, [...path, key], places, name);
  };

  if (node.type === 'Array') return node.elements.map(({ loc, value }, index) => inner(index, loc.start.line, value));
  if (node.type !== 'Object') return 'value' in node ? node.value : null;
  return Object.fromEntries(
    node.members.map(({ name: label, loc, value }) => {
      const key = label.type === 'String' ? label.value : label.name;
      return [key, inner(key, loc.start.line, value)];
    }),
  );
}
