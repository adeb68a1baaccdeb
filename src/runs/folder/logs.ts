/** The logs of a run's folder. Every line starts with its step. JSON has no NaN or infinity, so both are null. */
import { METHOD_FILES } from '../../methods/registry.ts';
import type { StepEvent, TrainingEvent } from '../../rl/events.ts';
import { turnsOf } from '../../tasks/turns/episode.ts';

export const CONFIG_FILE = 'config.yaml';
/** Goes beneath a stored config: what a run did before a key existed, where that is not the key's default. */
export const BEFORE_THEIR_KEYS = { source: CONFIG_FILE, values: { grammar_loss_coef: 0 } } as const;

export const METRICS_FILE = 'metrics.jsonl';
export const ROLLOUTS_FILE = 'rollouts.jsonl';
export const WARM_UP_FILE = 'warm-up.jsonl';
/** What the method's charts show of each held-out evaluation. */
export const HELD_OUT_FILE = 'held-out.jsonl';
/** A few of the rows of a few of the steps, marked for reading. */
export const SAMPLES_FILE = 'samples.jsonl';
/** A method's own files, as they stood after each of its rounds. The folder also holds the latest of each. */
export const ROUNDS_FILE = 'rounds.jsonl';

export const LOG_FILES = [METRICS_FILE, WARM_UP_FILE, HELD_OUT_FILE, SAMPLES_FILE, ROLLOUTS_FILE, ROUNDS_FILE] as const;
export type LogFile = (typeof LOG_FILES)[number];

/** All that one step adds to one log: whole lines. */
export interface LogEntry {
  readonly file: LogFile;
  readonly step: number;
  readonly text: string;
}

/** For each log, the last step to keep. */
export type LogEnds = Readonly<Record<LogFile, number>>;

export function logEntry(file: LogFile, step: number, fields: object): LogEntry {
  return { file, step, text: `${JSON.stringify({ step, ...fields })}\n` };
}

/** A line for each rollout, in order; `group` counts from 0 within the step. */
function rolloutLines({ step, groups }: StepEvent): string[] {
  return groups.flatMap(({ promptIds, rollouts, messages = [] }, group) =>
    rollouts.map((rollout) => {
      const line = {
        step,
        group,
        prompt_ids: promptIds,
        completion_ids: rollout.completionIds,
        loss_mask: rollout.lossMask,
        logprobs: rollout.logprobs,
        truncated: rollout.truncated,
        text: rollout.text,
        messages: rollout.episode && [...messages, ...turnsOf(rollout.episode)],
        episode: rollout.episode,
        rewards: rollout.rewards,
        reward: rollout.reward,
        advantage: rollout.advantage,
        allowed_ids: rollout.allowedIds,
      };
      return `${JSON.stringify(line)}\n`;
    }),
  );
}

/** What an event adds to every log but the samples. */
export function entriesOf(event: TrainingEvent, withRollouts: boolean): LogEntry[] {
  if (event.type === 'notice' || event.type === 'hold') return [];
  const { step } = event;
  if (event.type === 'round') return [logEntry(ROUNDS_FILE, step, { round: event.round, files: event.files })];
  if (event.type === 'warm-up') return [logEntry(WARM_UP_FILE, step, { loss: event.loss, grad_norm: event.gradNorm })];
  const entries: LogEntry[] = [];
  if (withRollouts && event.groups.length > 0) {
    entries.push({ file: ROLLOUTS_FILE, step, text: rolloutLines(event).join('') });
  }
  if (event.evaluation !== undefined) entries.push(logEntry(HELD_OUT_FILE, step, { detail: event.evaluation }));
  if (Object.keys(event.metrics).length > 0)
    entries.push(logEntry(METRICS_FILE, step, { ...event.metrics, ...event.lists }));
  return entries;
}

/** NaN unless the line starts with its step, as the studio writes it or as an editor or Python saves it again. */
export function stepOfLine(line: string): number {
  return Number(/^\s*\{\s*"step":\s*(\d+)[,}]/.exec(line)?.[1]);
}

/** The text of each file in a line of `rounds.jsonl`. */
export function methodFilesIn(line: string): Map<string, string> {
  const { files } = JSON.parse(line) as { files: Record<string, unknown> };
  return new Map(
    Object.keys(METHOD_FILES).flatMap((name) =>
      name in files ? [[name, `${JSON.stringify(files[name], null, 2)}\n`] as const] : [],
    ),
  );
}
