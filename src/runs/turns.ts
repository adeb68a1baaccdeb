/** Makes a task of several turns from a config's `tools` and `environment`. Whatever their code gives is checked here. */
import { Validator } from '@cfworker/json-schema';
import { z } from 'zod';
import { withTools, type ChatMessage, type ToolCall, type ToolSchema } from '../base/chat.ts';
import { InputError, messageOf } from '../base/errors.ts';
import { hashKey } from '../base/random.ts';
import { ENVIRONMENT_REWARD, hasTurns, SCRIPT_TITLES, type ScriptKey, type TurnKeys } from '../config/turns.ts';
import { recordOf, type Row } from '../data/dataset.ts';
import { quote } from '../data/table.ts';
import { PLAIN_FORMAT, type ToolFormat } from '../model/tool-format.ts';
import type { ScriptCall, StartReward } from '../rewards/sandbox/contract.ts';
import { passedScript, sandboxedScript, type PassedScripts, type Script } from '../rewards/sandbox/script.ts';
import { checkSpelling } from '../rewards/stock/schema.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import { valuesOf } from '../tasks/metrics/statistic.ts';
import { isRight } from '../tasks/plain-metrics.ts';
import type { Group, Metrics, Task } from '../tasks/task.ts';
import { isCall, readReply, type BadCall } from '../tasks/turns/calls.ts';
import {
  environmentReward,
  episodeStatistics,
  type Exchange,
  type Move,
  type Scene,
  type Turns,
} from '../tasks/turns/episode.ts';

export interface TurnInputs {
  readonly startReward: StartReward;
  /** Of the model's chat template. */
  readonly toolFormat?: ToolFormat;
  readonly passed?: PassedScripts;
  /** Hears what the code writes to `console`. */
  readonly onLog?: (text: string) => void;
}

const must = (what: string): { error: string } => ({ error: `must be ${what}` });

const messageList = z.array(
  z.object(
    {
      role: z.enum(['system', 'user', 'assistant', 'tool'], must('system, user, assistant or tool')),
      content: z.string(must('text')),
      name: z.string(must('text')).optional(),
    },
    must('{role, content}'),
  ),
  must('text, or a list of {role, content}'),
);
const messages = z.preprocess(
  (given) => (typeof given === 'string' ? [{ role: 'user', content: given }] : (given ?? [])),
  messageList,
);
const flag = z.boolean(must('true or false')).optional();
/** A misspelt `reward` or `done` would otherwise count as absent. */
const resultOf = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, must(`an object with no keys but ${Object.keys(shape).join(', ')}`));

const state = z.unknown().optional();
const RESET = resultOf({ state, messages });
const STEP = resultOf({
  state,
  messages,
  reward: z.preprocess(
    (given) => (typeof given === 'boolean' ? Number(given) : (given ?? 0)),
    z.number(must('a number')).refine((value) => Number.isFinite(Math.fround(value)), must('a smaller number')),
  ),
  done: flag,
  success: flag,
});
const RUN = z.object({ state, content: z.string().optional(), thrown: z.string().optional() });
const LIST = z.array(z.looseObject({ name: z.string(), run: z.string() }));
const TOOL = z.object({
  name: z.string().regex(/^[a-z_][\w.-]{0,63}$/i, must('at most 64 letters, digits and _')),
  description: z.string(must('text')).optional(),
  parameters: z.record(z.string(), z.unknown(), must('a JSON Schema')).default({ type: 'object', properties: {} }),
  run: z.literal('function', must('a function')),
});

function checked<Value>(key: ScriptKey, shape: z.ZodType<Value>, value: unknown, subject: string): Value {
  const { data, error } = shape.safeParse(value);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  const given = path.length === 0 ? `, not ${JSON.stringify(value).slice(0, 200)}` : '';
  throw new InputError(
    `${SCRIPT_TITLES[key]}: ${path.length > 0 ? `in ${subject}, ${path.join('.')}` : subject} ${message}${given}.`,
  );
}

async function ask<Value>(
  key: ScriptKey,
  script: Script,
  shape: z.ZodType<Value>,
  request: ScriptCall,
): Promise<Value> {
  const { call, name, args, reply } = request;
  try {
    return checked(key, shape, await script(request), `what ${call} returns`);
  } catch (error) {
    // One that crossed from another thread has only its name.
    if ((error as Error).name !== 'InputError') throw error;
    const cause = name
      ? `The call was ${name}(${JSON.stringify(args).slice(0, 300)}).`
      : reply !== undefined && `The reply was ${quote(reply, 300)}.`;
    throw new InputError([messageOf(error), cause].filter(Boolean).join('\n'), { cause: (error as Error).cause });
  }
}

class Toolbox {
  private constructor(
    private readonly script: Script,
    readonly schemas: readonly ToolSchema[],
    private readonly validators: ReadonlyMap<string, Validator>,
  ) {}

  static async open(script: Script): Promise<Toolbox> {
    const listed = await ask('tools', script, LIST, { call: 'list', seed: 0 });
    const refusal = (text: string): Error => new InputError(`${SCRIPT_TITLES.tools}: ${text}`);
    if (listed.length === 0) throw refusal('it must export tools, such as {add: {description, parameters, run}}.');
    const validators = new Map<string, Validator>();
    const schemas = listed.map((given): ToolSchema => {
      const { name, description = '', parameters } = checked('tools', TOOL, given, `the tool ${quote(given.name)}`);
      try {
        // The validator marks the schema that it is given.
        checkSpelling(structuredClone(parameters));
        validators.set(name, new Validator(structuredClone(parameters), '2020-12'));
      } catch (error) {
        throw refusal(`in the parameters of ${name}, ${messageOf(error).split('\n')[0]}`);
      }
      return { type: 'function', function: { name, description, parameters } };
    });
    return new Toolbox(script, schemas, validators);
  }

  /** A row that lists tools of its own is shown those. */
  shownTo({ tools = this.schemas }: Pick<Row, 'tools'>): readonly ToolSchema[] {
    const missing = tools.find(({ function: { name } }) => !this.validators.has(name))?.function.name;
    if (missing === undefined) return tools;
    throw new InputError(`A row lists the tool ${quote(missing)}, which tools does not export.`);
  }

  /** What is wrong with a call, in words for the model. */
  private faultOf({ function: { name, arguments: args } }: ToolCall, row: Row): string | undefined {
    const names = this.shownTo(row).map((tool) => tool.function.name);
    if (!names.includes(name)) return `There is no tool ${quote(name)}. There is: ${names.join(', ')}.`;
    try {
      // The last error is the most exact.
      const last = this.validators
        .get(name)!
        .validate(args)
        .errors.findLast(({ keyword }) => keyword !== 'false');
      return last && `${last.instanceLocation.replace('#', 'arguments').replaceAll('/', '.')}: ${last.error}`;
    } catch (error) {
      if (error instanceof URIError) return 'The arguments are not valid text.';
      throw new InputError(`${SCRIPT_TITLES.tools}: in the parameters of ${name}, ${messageOf(error).split('\n')[0]}`);
    }
  }

  /** In order, since each may change the state. */
  async run(
    { row, state: before, seed, turn }: Scene,
    calls: readonly (ToolCall | BadCall)[],
  ): Promise<Pick<Exchange, 'answers'> & { state: unknown }> {
    const answers: Exchange['answers'][number][] = [];
    let now = before;
    for (const [place, call] of calls.entries()) {
      const { name, arguments: args } = isCall(call) ? call.function : { name: 'unknown', arguments: {} };
      const thrown = isCall(call) ? this.faultOf(call, row) : call.fault;
      const request = {
        call: 'run',
        name,
        args,
        row: recordOf(row),
        state: now,
        seed: hashKey(seed, turn, place),
      } as const;
      const result = thrown === undefined ? await ask('tools', this.script, RUN, request) : { thrown, state: now };
      now = result.state;
      answers.push({
        role: 'tool',
        name,
        ...(result.thrown === undefined
          ? { content: result.content ?? '' }
          : { content: `Error: ${result.thrown}`, failed: true }),
      });
    }
    return { answers, state: now };
  }
}

function broken(text: string): Error {
  return new InputError(`${SCRIPT_TITLES.environment}: ${text}`);
}

/** `task` itself, if the config has neither key. It asks for consent to their code. */
export async function withTurns(task: Task, config: TurnKeys, inputs: TurnInputs): Promise<Task> {
  if (!hasTurns(config)) return task;
  const { startReward, toolFormat = PLAIN_FORMAT, passed = {}, onLog } = inputs;
  async function scriptOf(key: ScriptKey): Promise<Script | undefined> {
    const [code, own] = [config[key], passed[key]];
    if (!code) return undefined;
    return own ? passedScript(key, own) : sandboxedScript(key, code, startReward, onLog);
  }
  const toolScript = await scriptOf('tools');
  const tools = toolScript && (await Toolbox.open(toolScript));
  const environment = await scriptOf('environment');
  const promptOf: Task['messages'] = (row) => withTools(task.messages(row), tools?.shownTo(row));

  async function open(row: Row, seed: number): ReturnType<Turns['open']> {
    const request = { call: 'reset', row: recordOf(row), seed } as const;
    const { state: first = {}, messages: own = [] } = environment
      ? await ask('environment', environment, RESET, request)
      : {};
    if (own.length > 0 && !own.some(({ role }) => role === 'user'))
      throw broken('reset must give a message of the role user, or none.');
    const chat = promptOf(own.length > 0 ? { ...row, messages: own, isFlattened: false } : row);
    return { scene: { row, state: first, seed, turn: 0 }, messages: chat };
  }

  async function next(before: Scene, text: string): Promise<Move> {
    const scene = { ...before, turn: before.turn + 1 };
    const { row, turn } = scene;
    const limit = turn >= config.max_turns ? ({ ending: 'max_turns' } as const) : undefined;
    const shown = tools?.shownTo(row) ?? row.tools;
    const { content, calls } = shown ? readReply(toolFormat, text, shown) : { content: text, calls: [] };
    const isWhole = calls.length > 0 && calls.every(isCall);
    const reply: ChatMessage = isWhole
      ? { role: 'assistant', content, tool_calls: calls }
      : { role: 'assistant', content: text };

    if (tools && calls.length > 0) {
      // No result could reach the model, and a tool may have effects.
      if (limit) return { text, reply, answers: [], scene, ...limit };
      const { answers, state: after } = await tools.run(scene, calls);
      return { text, reply, answers, scene: { ...scene, state: after } };
    }
    if (!environment) {
      await prepareToMatch(row.answers);
      const success = row.answers.length > 0 ? isRight(task.describe(text, row)) : undefined;
      return { text, reply, answers: [], scene, ending: 'done', success };
    }
    const {
      state: after = scene.state,
      messages: answers,
      reward,
      done,
      success,
    } = await ask('environment', environment, STEP, {
      ...{ call: 'step', state: scene.state, reply: text, row: recordOf(row), seed: hashKey(scene.seed, turn) },
      calls: calls.filter(isCall).map((call) => call.function),
    });
    const move = { text, reply, answers, reward, scene: { ...scene, state: after } };
    if (done) return { ...move, ending: 'done', success: success ?? reward > 0 };
    if (answers.length === 0 || answers.some(({ role }) => role === 'assistant' || role === 'system'))
      throw broken(
        `step must give done: true, or messages of the role user or tool.\nThe reply was ${quote(text, 300)}.`,
      );
    return { ...move, ...limit, success };
  }

  const measured = (groups: readonly Group[]): Metrics =>
    valuesOf(episodeStatistics(groups.map(({ rollouts }) => rollouts)), groups.length);
  return {
    ...task,
    turns: { open, next, hasTools: tools !== undefined, hasEnvironment: environment !== undefined },
    messages: promptOf,
    score: (reply, references, position) => ({
      ...task.score(reply, references, position),
      [ENVIRONMENT_REWARD]: reply.episode ? environmentReward(reply.episode) : NaN,
    }),
    logNames: { ...task.logNames, [ENVIRONMENT_REWARD]: ENVIRONMENT_REWARD },
    metrics: (groups, position) => ({ ...task.metrics(groups, position), ...measured(groups) }),
    evaluate(groups, aids) {
      const evaluation = task.evaluate(groups, aids);
      return { ...evaluation, metrics: { ...evaluation.metrics, ...measured(groups) } };
    },
  };
}
