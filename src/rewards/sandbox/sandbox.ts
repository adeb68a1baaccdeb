/**
 * Runs a user's JavaScript in QuickJS, compiled to WebAssembly. It is handed text and hands back text, and has no
 * other way out: no network, storage, files or imports. Each call starts afresh, so none can leave anything for the
 * next, and a resumed run gets the rewards that it would have got.
 */
import variant from '@jitl/quickjs-singlefile-browser-release-sync';
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  Scope,
  type QuickJSContext,
  type QuickJSHandle,
} from 'quickjs-emscripten-core';
import { InputError } from '../../base/errors.ts';
import { isScript, MEMORY_MIB, titleOf, type RewardOutput, type SandboxInput } from './contract.ts';
import { EXPORT_SCRIPT, SCRIPT_CALLER } from './script-harness.ts';

const PAGES_PER_MIB = 16;
/** Well within the host's own stack, which the interpreter's calls also use up. */
const STACK_BYTES = 128 * 1024;
const LONGEST_TEXT = 2000;
const FILE = 'reward.js';

/** Gives the code a `console` and a `module`. */
const GLOBALS = `
  let log = '';
  const { parse, stringify } = JSON;
  const show = (value) => (typeof value === 'object' ? stringify(value) : String(value));
  const write = (...values) => void (log = (log + values.map(show).join(' ') + '\\n').slice(0, ${LONGEST_TEXT}));
  globalThis.console = { log: write, info: write, warn: write, error: write };
  globalThis.module = { exports: {} };
  globalThis.exports = module.exports;
`;

/** Evaluates to the function that calls a reward. */
const REWARD_CALLER = `
  (found, input) => {
    const reward = [found.default, found.$named, module.exports, module.exports.reward].find((each) => typeof each === 'function');
    if (!reward) throw 'it has no function called reward, and no default export';
    const value = reward(parse(input));
    if (value instanceof Promise) throw 'it returned a promise. A reward cannot be async';
    if (value === undefined) throw 'it returned nothing. Return a number, or null to leave the reward out';
    if (value !== null && typeof value !== 'boolean' && !Number.isFinite(Math.fround(typeof value === 'number' ? value : NaN))) {
      throw 'it returned ' + (typeof value === 'string' ? stringify(value) : show(value)) + ', where a finite number is needed';
    }
    return [value === null ? NaN : Number(value), log];
  };
`;

const EXPORT_NAMED = "\n;export const $named = typeof reward === 'function' ? reward : undefined;";

function failure(name: string, code: string, context: QuickJSContext, thrown: QuickJSHandle): InputError {
  const error: unknown = context.dump(thrown);
  const { name: kind, message, stack } = Object(error) as Record<string, unknown>;
  // With no memory left, the interpreter cannot even make the error.
  if (error === null || message === 'out of memory') {
    return new InputError(`${titleOf(name)}: it needs more than ${MEMORY_MIB} MiB of memory, and was stopped.`);
  }
  const line = Number(new RegExp(`${FILE}:(\\d+)`).exec(String(stack))?.[1]);
  const lastLine = code.trimEnd().split('\n').length;
  if (line > lastLine && kind === 'SyntaxError') {
    return new InputError(`${titleOf(name)}, line ${lastLine}: the code ends too soon. Is a bracket left open?`);
  }
  const cause =
    typeof message === 'string'
      ? `${String(kind)}: ${message}`
      : typeof error === 'string'
        ? error
        : JSON.stringify(error);
  return new InputError(`${titleOf(name)}${line ? `, line ${line}` : ''}: ${String(cause).slice(0, LONGEST_TEXT)}.`);
}

/** What it returns blocks for as long as the code runs. After it has thrown, it must not be called again. */
export async function createSandbox(name: string, code: string): Promise<(input: SandboxInput) => RewardOutput> {
  // QuickJS's own limit does not see what its allocator holds, so the whole memory is capped instead.
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MIB, maximum: MEMORY_MIB * PAGES_PER_MIB });
  const quickJs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }));
  const [caller, exporting] = isScript(name) ? [SCRIPT_CALLER, EXPORT_SCRIPT] : [REWARD_CALLER, EXPORT_NAMED];

  return (input) => {
    // Not disposed of after a failure: freeing an interpreter that was cut off aborts, and it is dropped whole anyway.
    const scope = new Scope();
    const context = scope.manage(quickJs.newContext());
    context.runtime.setMaxStackSize(STACK_BYTES);
    const valueOf = (result: ReturnType<QuickJSContext['evalCode']>): QuickJSHandle => {
      if (result.error) throw failure(name, code, context, result.error);
      return scope.manage(result.value);
    };
    const settled = (promise: QuickJSHandle): QuickJSHandle => {
      const { error } = context.runtime.executePendingJobs();
      const state = error ? { type: 'rejected' as const, error } : context.getPromiseState(promise);
      if (state.type === 'pending') throw new InputError(`${name}: it waits for a promise that never settles.`);
      if (state.type === 'rejected') throw failure(name, code, context, state.error);
      return scope.manage(state.value);
    };
    try {
      const call = valueOf(context.evalCode(`{${GLOBALS}${caller}}`, 'harness', { type: 'global' }));
      const found = valueOf(context.evalCode(code + exporting, FILE, { type: 'module' }));
      const text = scope.manage(context.newString(JSON.stringify(input)));
      const promised = valueOf(context.callFunction(call, context.undefined, found, text));
      const result = isScript(name) ? settled(promised) : promised;
      const [value, log, json] = [0, 1, 2].map((index) => scope.manage(context.getProp(result, index)));
      const output = {
        value: context.getNumber(value),
        log: context.getString(log).slice(0, LONGEST_TEXT),
        ...(isScript(name) && { json: context.getString(json) }),
      };
      scope.dispose();
      return output;
    } catch (error) {
      if (error instanceof RangeError) throw new InputError(`${titleOf(name)}: its calls or its data nest too deeply.`);
      throw error;
    }
  };
}
