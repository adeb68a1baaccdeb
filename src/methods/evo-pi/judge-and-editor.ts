/** Opens the judge and the editor that a config names: the starter's rules, a model on our engine, or an endpoint. */
import type { Ruling } from '../../rewards/judge/judge.ts';
import { openJudge, type AskJudge, type JudgeAccess, type NamedJudge } from '../../rewards/judge/open.ts';
import type { JudgeUsage, Question } from '../../rewards/judge/types.ts';
import type { RewardContext } from '../../rewards/reward.ts';
import { modelFor, RULES, type EvoPiConfig, type Role } from './config.ts';
import { editorQuestion, judgeQuestion, type EditBank, type JudgePrinciples } from './questions.ts';
import { editByRules, judgeByRules } from './toy-rules.ts';

export interface JudgeAndEditor {
  readonly judge: JudgePrinciples;
  /** Absent while the principles are fixed. */
  readonly editor?: EditBank;
}

type Ask = (questions: readonly Question[], context: RewardContext) => Promise<Ruling[]>;

const PHASES = { judge: 'judging', editor: 'revising the principles' };

export async function openJudgeAndEditor(
  config: EvoPiConfig,
  access: JudgeAccess,
  onUsage: (role: Role, usage: JudgeUsage) => void,
): Promise<JudgeAndEditor> {
  /** A local model that has both roles is loaded once. */
  const local = new Map<string, AskJudge>();

  async function open(named: NamedJudge, role: Role): Promise<Ask> {
    const ask =
      (named.url === null && local.get(named.model)) || (await openJudge(named, role, access, config.gpu_memory_gib));
    if (named.url === null) local.set(named.model, ask);
    return (questions, context) =>
      ask(questions, context, (slice, done) => {
        for (const { usage } of slice) onUsage(role, usage);
        context.report?.(PHASES[role], done, questions.length);
      });
  }

  async function judgeOf(named: NamedJudge): Promise<JudgePrinciples> {
    if (named.model === RULES) return judgeByRules;
    const ask = await open(named, 'judge');
    return async (requests, context) => (await ask(requests.map(judgeQuestion), context)).map(({ yes = NaN }) => yes);
  }

  async function editorOf(named: NamedJudge): Promise<EditBank> {
    if (named.model === RULES) return editByRules;
    const ask = await open(named, 'editor');
    return async (request, context) => (await ask([editorQuestion(request)], context))[0].text;
  }

  const editor = modelFor(config, 'editor');
  return { judge: await judgeOf(modelFor(config, 'judge')!), editor: editor && (await editorOf(editor)) };
}
