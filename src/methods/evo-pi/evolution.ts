/** The banks over a run: what each round shows of them, their revision between rounds, and the user's own edits. */
import { z } from 'zod';
import { InputError, UnavailableError } from '../../base/errors.ts';
import { QuestionRefused } from '../../rewards/judge/endpoint.ts';
import { totalUsage, type JudgeUsage } from '../../rewards/judge/types.ts';
import type { Memory, RewardContext } from '../../rewards/reward.ts';
import type { Round, RoundHooks } from '../../rl/hooks.ts';
import { checkedState } from '../../rl/state.ts';
import type { RunPosition } from '../../tasks/task.ts';
import { modelFor, RULES, type EvoPiConfig, type Role } from './config.ts';
import { BadReply, editsIn, withEdits, withPrinciples } from './edits.ts';
import type { JudgeAndEditor } from './judge-and-editor.ts';
import { checkJudge, judgeCheckSchema, labelledPrinciples, type JudgeCheck } from './judge-check.ts';
import { EMPTY_LEDGER, joined, ledgerSchema, passRates, type Ledger } from './ledger.ts';
import { givenBanks, givenFor } from './modalities.ts';
import { bankSchema, PRINCIPLES_VERSION, type Bank, type GivenBank } from './principles.ts';
import type { EditBank } from './questions.ts';

const JUDGE_FILE_VERSION = 1;

const usageSchema = z.object({ requests: z.int(), promptTokens: z.int(), completionTokens: z.int() });

const stateSchema = z.object({
  hasBegun: z.boolean(),
  /** Rounds that this run has finished. A bank that came from another run has been through more. */
  rounds: z.int().nonnegative(),
  /** Once `evo_rounds` have ended: when the last round did, and how long another is, should the run be made longer. */
  overtime: z.object({ from: z.int(), steps: z.int() }).optional(),
  banks: z.array(bankSchema).readonly(),
  /** One for each bank. */
  ledgers: z.array(ledgerSchema).readonly(),
  /** Whether the user's edits have yet to be reported. */
  isEdited: z.boolean(),
  /** Whether any reply could be used, in the last round in which the editor was asked. */
  editorWorked: z.boolean().optional(),
  check: judgeCheckSchema.optional(),
  usage: z.object({ judge: usageSchema, editor: usageSchema }),
});

type State = Readonly<z.output<typeof stateSchema>>;

/** What `judge.json` holds. */
export interface JudgeFile {
  readonly version: number;
  readonly check?: JudgeCheck;
  readonly usage: Readonly<Record<Role, JudgeUsage>>;
}

/** The step that ends a round, from 1. */
function roundEnd(round: number, rounds: number, totalSteps: number): number {
  return Math.ceil((round * totalSteps) / rounds);
}

export class Evolution implements RoundHooks, Memory {
  private state: State;
  /** What the batch in hand has shown. It counts only once its update has been applied. */
  private pending: readonly Ledger[] = [];

  constructor(
    private readonly config: EvoPiConfig,
    private readonly firstBanks: readonly Bank[],
    private readonly models: JudgeAndEditor,
  ) {
    this.state = this.fresh();
  }

  get banks(): readonly Bank[] {
    return this.state.banks;
  }

  /** From 1. */
  get round(): number {
    return this.state.rounds + 1;
  }

  countUsage(role: Role, more: JudgeUsage): void {
    const { usage } = this.state;
    this.state = { ...this.state, usage: { ...usage, [role]: totalUsage([usage[role], more]) } };
  }

  /** One ledger for each bank. A filter's refill adds to those of the same batch. */
  note(ledgers: readonly Ledger[], isRefill: boolean): void {
    this.pending = isRefill ? this.joinedWith(this.pending, ledgers) : ledgers;
  }

  commit(): void {
    this.state = { ...this.state, ledgers: this.joinedWith(this.state.ledgers, this.pending) };
    this.pending = [];
  }

  /** Puts the user's principles in place of the banks'. A batch that is being judged keeps those that it began with. */
  edit(value: EvoPiConfig['evo_principles']): void {
    const given = givenBanks({ ...this.config, evo_principles: value });
    const wantedFor = ({ modality }: Bank): GivenBank | undefined => givenFor(given, modality);
    const stray = given.find((bank) => !this.banks.some((own) => wantedFor(own) === bank));
    if (stray) {
      const known = this.banks.map(({ modality }) => modality).join(', ');
      throw new InputError(`This run has no bank for ${stray.modality ?? 'other modalities'}. It has ${known}.`);
    }
    const banks = this.banks.map((bank) => withPrinciples(bank, wantedFor(bank)?.principles ?? bank.principles));
    if (banks.some((bank, index) => bank !== this.banks[index])) this.state = { ...this.state, banks, isEdited: true };
  }

  endsAt({ step, totalSteps }: RunPosition): boolean {
    const { rounds, overtime: { from, steps } = { from: 0, steps: totalSteps } } = this.state;
    const { evo_rounds: all } = this.config;
    if (rounds < all) return step > 0 && step >= roundEnd(rounds + 1, all, totalSteps);
    return step > from && step >= Math.min(from + steps, totalSteps);
  }

  isDue(position: RunPosition): boolean {
    return !this.state.hasBegun || this.state.isEdited || this.endsAt(position);
  }

  async between(position: RunPosition, context: RewardContext): Promise<Round> {
    const notices = this.state.hasBegun ? [] : await this.begin(context);
    const endsRound = this.endsAt(position);
    const before = this.banks;
    if (endsRound) notices.push(...(await this.endRound(position, context)));
    this.state = { ...this.state, isEdited: false };

    const { banks, check, usage, rounds } = this.state;
    const wasRevised = endsRound && banks.some(({ history }, index) => history.length > before[index].history.length);
    const asks = wasRevised && this.config.evo_review && position.step < position.totalSteps;
    const judgeFile: JudgeFile = { version: JUDGE_FILE_VERSION, check, usage };
    return {
      files: { 'principles.json': { version: PRINCIPLES_VERSION, banks }, 'judge.json': judgeFile },
      ...(endsRound && { round: rounds }),
      notices,
      question: asks ? `Round ${rounds} has revised the principles, and the run waits for your review.` : undefined,
    };
  }

  save(): object {
    return this.state;
  }

  restore(saved: unknown): void {
    this.state = checkedState(stateSchema.optional(), saved) ?? this.fresh();
    this.pending = [];
  }

  private fresh(): State {
    const { firstBanks: banks } = this;
    const usage = { judge: totalUsage([]), editor: totalUsage([]) };
    return { hasBegun: false, rounds: 0, banks, ledgers: banks.map(() => EMPTY_LEDGER), isEdited: false, usage };
  }

  private joinedWith(earlier: readonly Ledger[], later: readonly Ledger[]): Ledger[] {
    const { evo_editor_traces: most } = this.config;
    return this.banks.map((_, i) => joined(earlier.at(i) ?? EMPTY_LEDGER, later.at(i) ?? EMPTY_LEDGER, most));
  }

  private async begin(context: RewardContext): Promise<string[]> {
    const { config } = this;
    const labelled = labelledPrinciples(this.banks, modelFor(config, 'judge')?.model !== RULES);
    const check = config.evo_judge_check ? await checkJudge(this.models.judge, labelled, context) : undefined;
    this.state = { ...this.state, hasBegun: true, check };
    return [...(check?.warnings ?? [])];
  }

  /** Nothing changes until the editor has replied about every bank. */
  private async endRound({ step, totalSteps }: RunPosition, context: RewardContext): Promise<string[]> {
    const { editor } = this.models;
    const replies: (string | Error | undefined)[] = [];
    for (const index of this.banks.keys()) replies.push(editor && (await this.ask(editor, index, context)));

    const { evo_rounds: all, evo_max_principles: most } = this.config;
    // A run with fewer steps than rounds ends several at once.
    let rounds = this.state.rounds + 1;
    while (rounds < all && step >= roundEnd(rounds + 1, all, totalSteps)) rounds++;
    const steps = (rounds > all && this.state.overtime?.steps) || Math.ceil(step / rounds);
    const overtime = rounds >= all ? { from: step, steps } : undefined;
    const notices =
      rounds === all + 1 ? [`The run has outlasted its ${all} rounds, and goes on in rounds of ${steps} steps.`] : [];
    const faults: string[] = [];
    const banks = this.banks.map((old, index) => {
      const [bank, reply] = [{ ...old, round: old.round + 1 }, replies[index]];
      try {
        if (reply instanceof Error) throw new BadReply(reply.message.replace(/\.$/, ''));
        return reply === undefined ? bank : withEdits(bank, editsIn(reply), bank.round, most);
      } catch (error) {
        if (!(error instanceof BadReply)) throw error;
        faults.push(error.message);
        notices.push(
          `Round ${rounds}: the bank for ${bank.modality} is kept, as the editor gave no usable reply (${error.message}).`,
        );
        return bank;
      }
    });
    const asked = replies.filter((reply) => reply !== undefined).length;
    const { editorWorked: workedBefore } = this.state;
    const editorWorked = asked > 0 ? faults.length < asked : workedBefore;
    // One bad round is forgiven, unless it was the editor's only chance.
    if (asked > 0 && !editorWorked && !(workedBefore ?? rounds < all)) {
      throw new UnavailableError(
        `The principles are not evolving: the editor gave no usable reply in round ${rounds}` +
          `${workedBefore === false ? ' or the one before' : ''} (${faults[0]}). ` +
          'Name another with evo_editor, or stop the run and resume it without evolving (evo_mode: fixed).',
      );
    }
    // What a bad round showed is kept, so that the next has something to ask even if it brings no failure of its own.
    const ledgers = editorWorked === false && editor ? this.state.ledgers : banks.map(() => EMPTY_LEDGER);
    this.state = { ...this.state, rounds, overtime, banks, editorWorked, ledgers };
    return notices;
  }

  /** Undefined with no failure to learn from. An error if the editor cannot take the question, as when it is too long. */
  private async ask(editor: EditBank, index: number, context: RewardContext): Promise<string | Error | undefined> {
    const ledger = this.state.ledgers[index];
    const { failures } = ledger;
    if (failures.length === 0) return undefined;
    const request = { bank: this.banks[index], passRates: passRates(ledger), failures };
    return editor({ ...request, mostPrinciples: this.config.evo_max_principles }, context).catch((error: unknown) => {
      if (error instanceof QuestionRefused) return error;
      if (error instanceof InputError && !(error instanceof UnavailableError)) return error;
      throw error;
    });
  }
}
