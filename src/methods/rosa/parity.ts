/** The paper's first experiment. A reply is five numbers, with no tags, and two rewards want opposite things of it. */
import { mean } from '../../base/statistics.ts';
import type { GrammarPart } from '../../model/types.ts';
import { chatOf } from '../../tasks/chat.ts';
import { plainTask } from '../../tasks/plain.ts';
import { PARITY_NUMBERS } from '../../tasks/starters/parity.ts';
import type { Description, Task } from '../../tasks/task.ts';
import type { RosaConfig } from './config.ts';

const LENGTH = 5;
const OPTIONS = PARITY_NUMBERS.map((number) => ` ${number}`);

const GRAMMAR = Array.from({ length: 2 * LENGTH - 1 }, (_, place): GrammarPart =>
  place % 2 === 0 ? { kind: 'choice', options: OPTIONS } : { kind: 'literal', text: ',' },
);

function paritiesIn(text: string): number[] {
  return (text.match(/\d+/g) ?? []).map((digits) => Number(digits.at(-1)) % 2);
}

/** Undefined if it has no number. */
export function lastParity(problem: string): number | undefined {
  return paritiesIn(problem).at(-1);
}

/** 1 if every number has the parity of the problem's last, -1 if none has, and 0 for a mix. */
export function parityReward(problem: string, reply: string): number {
  const parities = paritiesIn(reply);
  if (parities.length !== LENGTH || new Set(parities).size > 1) return 0;
  return parities[0] === lastParity(problem) ? 1 : -1;
}

function describeParity(reply: string): Description {
  const parities = paritiesIn(reply);
  const isPure = new Set(parities).size === 1;
  const text = isPure ? ['all even', 'all odd'][parities[0]] : 'mixed';
  return parities.length === LENGTH
    ? { valid: true, answers: [{ text, correct: isPure }] }
    : { valid: false, answers: [] };
}

/** All but its rewards, which are a list of ROSA's. Its grammar is always on: that is the paper's vocabulary of 20. */
export function parityTask(config: RosaConfig): Task {
  const system = config.system_prompt ?? '';
  return {
    ...plainTask(config),
    messages: ({ problem }) => chatOf(system, problem),
    metrics: () => ({}),
    describe: describeParity,
    grammar: () => GRAMMAR,
    warmUpTarget: (_, random) => GRAMMAR.map((part) => (part.kind === 'literal' ? part.text : random.pick(OPTIONS))),
    evaluate(groups) {
      const readings = groups.flatMap(({ rollouts }) => rollouts.map(({ text }) => describeParity(text)));
      return { metrics: { format_rate: mean(readings.map(({ valid }) => Number(valid))) } };
    },
    grammarNote: `Grammar on, with ${LENGTH} numbers below ${OPTIONS.length}`,
    asPattern: {
      values: { system_prompt: system, sys_prompt_name: null },
      notice: 'This model was trained to write five numbers with no tags, which no format pattern reads.',
    },
  };
}
