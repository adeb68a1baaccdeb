/** What runs in the sandbox round a user's tools or environment. `passedScript` does the same for a program's own functions. */
import { LONGEST_RESULT } from './contract.ts';

/** The code may leave out `export`. */
export const EXPORT_SCRIPT = `\n;export const $named = { ${['tools', 'reset', 'step']
  .map((name) => `${name}: typeof ${name} === 'undefined' ? undefined : ${name}`)
  .join(', ')} };`;

/** Evaluates to the function that answers a `ScriptCall`. `Math.random` gives the draws of `new Random(seed)`. */
export const SCRIPT_CALLER = `
  const mix = (x) => {
    x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
    x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
    return (x ^ (x >>> 16)) >>> 0;
  };
  let [key, draws] = [0, 0];
  const random = (Math.random = () => mix(key ^ mix(++draws)) / 2 ** 32);
  function plain(name, value) {
    const given = this[name];
    const isOdd = typeof given === 'object' && given !== null && !Array.isArray(given) && ![Object.prototype, null].includes(Object.getPrototypeOf(given));
    if (isOdd || ['function', 'bigint', 'symbol'].includes(typeof given) || (typeof given === 'number' && !Number.isFinite(given))) {
      throw (name || 'its result') + ' is ' + (typeof given === 'number' ? given : 'a ' + (isOdd ? given.constructor?.name : typeof given)) + ', which JSON cannot hold';
    }
    return value;
  }
  async function answer(found, { call, name, args, row, state, reply, calls }) {
    const exported = (name) => [found, found.$named, found.default, module.exports].map((each) => each?.[name]).find(Boolean);
    if (call === 'reset' || call === 'step') {
      for (const name of ['reset', 'step']) if (typeof exported(name) !== 'function') throw 'it has no function called ' + name;
      return call === 'reset' ? exported(call)(row, { random }) : exported(call)(state, reply, { row, calls, random });
    }
    const tools = exported('tools') ?? found.default;
    if (call === 'list') return Object.entries(tools ?? {}).map(([name, tool]) => ({ name, description: tool?.description, parameters: tool?.parameters, run: typeof tool?.run }));
    try {
      const value = await tools[name].run(args, { row, state, random });
      return { state, content: typeof value === 'object' ? stringify(value) : String(value ?? '') };
    } catch (error) {
      if (error === null || error?.message === 'out of memory') throw error;
      return { state, thrown: String(error?.message ?? error) };
    }
  }
  async (found, input) => {
    const request = parse(input);
    [key, draws] = [mix(0x9e3779b9 ^ mix(request.seed)), 0];
    const json = stringify((await answer(found, request)) ?? null, plain);
    if (json.length > ${LONGEST_RESULT}) throw (request.name ?? request.call) + ' gave ' + json.length + ' characters, and the limit is ${LONGEST_RESULT}';
    return [NaN, log, json];
  };
`;
