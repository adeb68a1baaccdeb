/** The reward `json_schema`. */
import {
  dereference,
  ignoredKeyword,
  schemaArrayKeyword,
  schemaKeyword,
  schemaMapKeyword,
  Validator,
  type Schema,
} from '@cfworker/json-schema';
import { closest, distance } from 'fastest-levenshtein';
import { InputError, messageOf } from '../../base/errors.ts';
import { afterThinking } from '../../tasks/extract.ts';

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const KEYWORDS = Object.keys({ ...ignoredKeyword, ...schemaKeyword, ...schemaArrayKeyword, ...schemaMapKeyword });

/** The standard passes over a keyword that it does not know, so a misspelt one would check nothing. */
export function checkSpelling(schema: Schema): void {
  for (const part of Object.values(dereference(schema))) {
    if (typeof part === 'boolean') continue;
    const type = [part.type ?? []].flat().find((each) => !TYPES.includes(each));
    if (type !== undefined) throw new Error(`a type must be one of ${TYPES.join(', ')}, not ${JSON.stringify(type)}.`);
    for (const key of Object.keys(part)) {
      const near = closest(key, KEYWORDS);
      if (distance(key, near) === 1) throw new Error(`${key} is no keyword. Did you mean ${near}?`);
    }
  }
}

/** The validator marks the schema that it is given, so `use` gets a copy. */
function withSchema<Result>(schema: Schema, use: (copy: Schema) => Result): Result {
  try {
    return use(structuredClone(schema));
  } catch (error) {
    throw new InputError(`reward_json_schema cannot be used: ${messageOf(error).split('\n')[0]}`);
  }
}

/** The JSON may begin in the prefill. */
export function schemaCheck(schema: Schema): (reply: string, prefill: string) => boolean {
  withSchema(schema, checkSpelling);
  return (reply, prefill) => {
    const text = afterThinking((/(?:```|[{[]).*/s.exec(prefill)?.[0] ?? '') + reply);
    let value: unknown;
    try {
      value = JSON.parse(/^```(?:json)?\n(.*)```$/s.exec(text)?.[1] ?? text);
    } catch {
      return false;
    }
    return withSchema(schema, (copy) => new Validator(copy, '2020-12').validate(value).valid);
  };
}
