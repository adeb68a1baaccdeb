/** A user's tools or environment as one function of JSON, whether it is code in the sandbox or a program's own functions. */
import type { ChatMessage, ToolCall } from '../../base/chat.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { Random } from '../../base/random.ts';
import { isRewardPath, PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import { SCRIPT_TITLES, type ScriptKey } from '../../config/turns.ts';
import { LONGEST_RESULT, type ScriptCall, type StartReward } from './contract.ts';

type Json = Readonly<Record<string, unknown>>;

/** Like `Math.random`, but seeded: the rollouts of a group get the same draws, and so does a resumed run. */
interface Seeded {
  readonly random: () => number;
}

export interface Tool<Columns = Json> {
  readonly description?: string;
  /** A JSON Schema of `args`. A call that breaks it is refused before `run`. */
  readonly parameters?: Json;
  /** It may change `state`, which is the environment's, or else starts as `{}`. What it throws goes back to the model. */
  run(args: never, context: Seeded & { readonly row: Columns; readonly state: never }): unknown;
}

export type Tools<Columns = Json> = Readonly<Record<string, Tool<Columns>>>;

/** Text stands for one message of the user's. */
type Messages = string | readonly ChatMessage[];

interface Stepped<State> {
  /** Absent, it stays as it was. */
  readonly state?: State;
  readonly messages?: Messages;
  readonly reward?: number;
  readonly done?: boolean;
  /** By default, an episode is a success if the step that ends it pays more than 0. */
  readonly success?: boolean;
}

export interface Environment<Columns = Json, State = unknown> {
  /** With no messages, the row's own prompt opens the episode. */
  reset(row: Columns, context: Seeded): Awaitable<Pick<Stepped<State>, 'state' | 'messages'>>;
  step(
    state: State,
    reply: string,
    context: Seeded & { readonly row: Columns; readonly calls: readonly ToolCall['function'][] },
  ): Awaitable<Stepped<State>>;
}

type Awaitable<Value> = Value | Promise<Value>;

/** Rejects with an InputError. */
export type Script = (call: ScriptCall) => Promise<unknown>;

/** A `Script` stands for functions that stayed on another thread. */
export interface PassedScripts {
  readonly tools?: Tools | Script;
  readonly environment?: Environment | Script;
}

function plain(this: Json, name: string, value: unknown): unknown {
  const given = this[name];
  const isObject = typeof given === 'object' && given !== null && !Array.isArray(given);
  const isOdd = isObject && ![Object.prototype, null].includes(Object.getPrototypeOf(given) as object);
  if (typeof given === 'number' ? Number.isFinite(given) : !isOdd && !/function|bigint|symbol/.test(typeof given))
    return value;
  const kind = typeof given === 'number' ? given : `a ${isOdd ? given.constructor.name : typeof given}`;
  throw new Error(`${name || 'its result'} is ${kind}, which JSON cannot hold`);
}

async function answer(given: Tools | Environment, request: ScriptCall): Promise<unknown> {
  const { call, name = '', args, row = {}, state, reply = '', calls = [] } = structuredClone(request);
  const draws = new Random(request.seed);
  const random = (): number => draws.next();
  if (call === 'reset' || call === 'step') {
    const environment = given as Environment;
    const missing = (['reset', 'step'] as const).find((each) => typeof environment[each] !== 'function');
    if (missing) throw new Error(`it has no function called ${missing}`);
    return call === 'reset'
      ? environment.reset(row, { random })
      : environment.step(state, reply, { row, calls, random });
  }
  const tools = given as Tools;
  if (call === 'list') {
    return Object.entries<Partial<Tool> | null>(tools).map(([each, tool]) => ({
      ...{ name: each, description: tool?.description, parameters: tool?.parameters, run: typeof tool?.run },
    }));
  }
  try {
    const value = await tools[name].run(args as never, { row, state: state as never, random });
    return { state, content: typeof value === 'object' ? JSON.stringify(value) : String((value as string) ?? '') };
  } catch (error) {
    return { state, thrown: messageOf(error) };
  }
}

export function passedScript(key: ScriptKey, given: Tools | Environment | Script): Script {
  if (typeof given === 'function') return given;
  return async (request) => {
    try {
      const json = JSON.stringify((await answer(given, request)) ?? null, plain);
      if (json.length <= LONGEST_RESULT) return JSON.parse(json) as unknown;
      throw new Error(
        `${request.name ?? request.call} gave ${json.length} characters, and the limit is ${LONGEST_RESULT}`,
      );
    } catch (cause) {
      throw new InputError(`${key === 'tools' ? 'The tools' : SCRIPT_TITLES[key]}: ${messageOf(cause)}.`, { cause });
    }
  };
}

/** The rollouts of a group often do the same, and a call in the sandbox depends on nothing but its request. */
const REMEMBERED_CHARACTERS = 2 ** 22;

/** `onLog` hears what the code writes to `console`. */
export async function sandboxedScript(
  key: ScriptKey,
  code: string,
  start: StartReward,
  onLog?: (text: string) => void,
): Promise<Script> {
  if (code === PASSED_FUNCTION)
    throw new InputError(`${key}: it was passed by the program that began this run. Pass it again, as ${key}.`);
  if (isRewardPath(code)) throw new InputError(`${key} names the file ${code}. Drop that file on the page.`);
  const sandbox = await start(SCRIPT_TITLES[key], code);
  const results = new Map<string, string>();
  let characters = 0;
  async function resultOf(request: ScriptCall): Promise<string> {
    const text = JSON.stringify(request);
    const known = results.get(text);
    if (known !== undefined) return known;
    const { json = 'null', log } = await sandbox(request);
    if (log) onLog?.(log);
    characters += text.length + json.length;
    if (characters > REMEMBERED_CHARACTERS) {
      results.clear();
      characters = 0;
    }
    results.set(text, json);
    return json;
  }
  // A sandbox takes one call at a time, and none after a failure.
  let last = Promise.resolve('');
  return async (request) => JSON.parse(await (last = last.then(() => resultOf(request)))) as unknown;
}
