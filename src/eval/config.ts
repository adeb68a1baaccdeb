/** Turns an eval config, as JSON or as a file, into checked settings. */
import { parse, type ValueNode } from '@humanwhocodes/momoa';
import type { ByteSource } from '../base/bytes.ts';
import { InputError, messageOf } from '../base/errors.ts';
import { isMapping, isNone } from '../config/fields.ts';
import { readLines } from '../data/text.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { JudgeChoice } from '../rewards/judge/types.ts';
import { quote } from '../runs/config/faults.ts';
import {
  checkKeys,
  entryKeys,
  evalSharedKeys,
  FOLLOW_UPS,
  INHERITED_KEYS,
  MOST_MODELS,
  nearest,
  Sections,
  setAsideKeys,
  TASK_KEYS,
  trainingKeys,
  type LineOf,
  type Path,
  type Values,
} from './keys.ts';
import type { EvalConfig, EvalJson, FollowUp, ModelEntry, SharedSettings } from './types.ts';

const SHAPE = 'an eval config is a list: an object of shared settings, then an object for each model';
const SECRET = /(^|_)(api_?key|key|token|secret|password|authorization|headers)$/i;

/** Throws one InputError with a line for each fault. */
export function parseEvalConfig(json: unknown, source: string, lineOf?: LineOf): EvalConfig {
  if (!Array.isArray(json)) {
    throw new InputError(`${source}: ${SHAPE}. This is ${isMapping(json) ? 'one object' : quote(json)}.`);
  }
  if (json.length < 2) throw new InputError(`${source}: ${SHAPE}. This list has no model.`);
  if (json.length > MOST_MODELS + 1) {
    throw new InputError(`${source}: there are ${json.length - 1} models, and ${MOST_MODELS} is the most.`);
  }

  const sections = new Sections(source, lineOf);
  const [first, ...others] = json.map((item: unknown, index) => {
    if (!isMapping(item)) sections.fault([index], `${SHAPE}. This is ${quote(item)}.`);
    return isMapping(item) ? item : undefined;
  });
  const shared = first && readShared(sections, first);
  const forAll = readTaskKeys(sections, [0], first ?? {});
  const models = others.map((values, index) => values && readEntry(sections, [index + 1], values, forAll));
  models.forEach((entry, index) => {
    const earlier = models.findIndex((other) => other?.name === entry?.name);
    if (!entry || earlier === index) return;
    sections.fault([index + 1, 'name'], `model ${earlier + 1} is named ${quote(entry.name)} too. Names must differ.`);
  });
  sections.refuseFaults();
  return { source, shared: shared!, models: models.filter((entry) => !!entry), notices: sections.notices };
}

/** Only those that are said. Null is said too: it turns off what a checkpoint had on. */
function readTaskKeys(sections: Sections, path: Path, values: Values): Partial<TrainConfig> {
  return sections.read(path, trainingKeys(TASK_KEYS.filter((key) => values[key] !== undefined)), values) ?? {};
}

/** Weights belong to the list of rewards that they stand beside. Definitions of rewards add up. */
export function overlaid(under: Partial<TrainConfig>, over: Partial<TrainConfig>): Partial<TrainConfig> {
  const { reward_weights, ...unweighted } = under;
  const code = over.custom_rewards && { custom_rewards: { ...under.custom_rewards, ...over.custom_rewards } };
  return { ...(over.reward_funcs ? unweighted : under), ...over, ...code };
}

function readShared(sections: Sections, values: Values): SharedSettings | undefined {
  sections.refuseUnknown([0], { ...evalSharedKeys, ...trainingKeys(TASK_KEYS) }, values);
  const read = sections.read([0], evalSharedKeys, values);
  if (!read) return undefined;
  const { gpu_memory_utilization, held_out, ...shared } = read;
  if (gpu_memory_utilization !== undefined) {
    const text = 'ignoring gpu_memory_utilization, which is for vLLM. gpu_memory_gib sets the memory here.';
    sections.notice([0, 'gpu_memory_utilization'], text);
  }
  if (held_out) sections.refuseUnknown([0, 'held_out'], setAsideKeys, held_out);
  return { ...shared, held_out: (held_out && sections.read([0, 'held_out'], setAsideKeys, held_out)) ?? null };
}

function readEntry(
  sections: Sections,
  path: Path,
  values: Values,
  forAll: Partial<TrainConfig>,
): ModelEntry | undefined {
  sections.refuseUnknown(path, { ...entryKeys, ...trainingKeys(TASK_KEYS) }, values);
  const taskKeys = overlaid(forAll, readTaskKeys(sections, path, values));
  const read = sections.read(path, entryKeys, values);
  const args = isMapping(values.check_fn_args) ? values.check_fn_args : {};
  const check = readCheck(sections, [...path, 'check_fn_args'], args);
  if (!read || !check) return undefined;

  const { name, model, n, temperature, seed, check_fn, pass_k_vals, task_spec, tokenize_key, fresh, max_tokens } = read;
  const isJudged = check_fn === 'llm_confidence_verifier';
  const idle = ['class_model', 'use_hf', 'split_at_confidence', 'correctness_fn'].filter(
    (key) => values[key] && !isNone(values[key]),
  );
  if (idle.length > 0) sections.notice([...path, idle[0]], `ignoring ${idle.join(', ')}, which no step here reads.`);
  if (!isJudged && (args.judge_model || args.judge_base_url)) {
    sections.notice([...path, 'check_fn_args'], 'no judge is asked, because check_fn is not llm_confidence_verifier.');
  }
  const said = INHERITED_KEYS.filter((key) => values[key] !== undefined && !isNone(values[key]));
  return {
    ...{ name, model, n, temperature, seed, check_fn, pass_k_vals, task_spec, tokenize_key, fresh, max_tokens },
    ...Object.fromEntries(said.map((key) => [key, read[key]])),
    taskKeys,
    format_pattern: check.format_pattern,
    judge: isJudged ? check.judge : null,
    vllm_task: readTasks(sections, [...path, 'vllm_task'], read.vllm_task),
  };
}

/** The paper's code ignores the other keys of `check_fn_args`, so they get a notice instead of an error. */
function readCheck(
  sections: Sections,
  path: Path,
  args: Values,
): { format_pattern: ModelEntry['format_pattern']; judge: JudgeChoice } | undefined {
  for (const key of Object.keys(args).filter((each) => !Object.hasOwn(checkKeys, each))) {
    if (SECRET.test(key)) {
      const advice =
        'Remove it: the app asks for the key, and the command line reads JUDGE_API_KEY and JUDGE_BASE_URL.';
      sections.fault([...path, key], `${quote(key)} would put a secret into stored and shared files. ${advice}`);
    } else {
      const advice = key === 'format_fn' ? '' : ` The nearest key is ${nearest(key, Object.keys(checkKeys))}.`;
      sections.notice([...path, key], `ignoring ${quote(key)} in check_fn_args.${advice}`);
    }
  }
  const read = sections.read(path, checkKeys, args);
  if (!read) return undefined;
  const { format_pattern, judge_model: model, judge_base_url: baseUrl } = read;
  return { format_pattern, judge: baseUrl === null ? { kind: 'local', model } : { kind: 'endpoint', baseUrl, model } };
}

function readTasks(sections: Sections, path: Path, written: readonly string[]): FollowUp[] {
  const tasks = written.map((task) => task.trim().toLowerCase());
  const known = ['generate', ...FOLLOW_UPS];
  for (const task of tasks.filter((each) => !known.includes(each))) {
    if (task === 'gen_then_classify') {
      sections.fault(
        path,
        'gen_then_classify needs a separate classifier (class_model), and that baseline is not supported. ' +
          'Remove it from vllm_task to score the stated confidence.',
      );
    } else {
      sections.notice(path, `vllm_task ${quote(task)} does nothing. The nearest is ${nearest(task, known)}.`);
    }
  }
  return FOLLOW_UPS.filter((task) => tasks.includes(task));
}

const MOST_BYTES = 2 ** 20;
const MOST_LEVELS = 16;

/** Comments and trailing commas, which people add by hand, are allowed. */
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
