/** Users' own rewards on the command line: the user's consent, and the time limit. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { createContext, Script } from 'node:vm';
import { sha256, textFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import {
  TIME_LIMIT_MILLISECONDS,
  isScript,
  titleOf,
  tooSlow,
  type RewardOutput,
  type SandboxedReward,
  type StartReward,
} from '../rewards/sandbox/contract.ts';
import { isOwnScript } from '../tasks/starters/scripts.ts';
import { writeFiles } from './folder.ts';
import { cachePath } from './paths.ts';
import { say } from './terminal.ts';

export interface RewardOptions {
  readonly allowRewards?: boolean;
}

async function requireAgreement(name: string, code: string): Promise<void> {
  const folder = cachePath('allowed-rewards-v1');
  // Agreeing to a piece of code once is enough, and any change to it asks again.
  const record = await sha256(code);
  if (isOwnScript(code) || existsSync(join(folder, record))) return;

  const what = isScript(name) ? `${name} of the config is` : `The config has a reward called ${name}, in`;
  say(`${what} JavaScript:\n\n${code.trimEnd().replace(/^/gm, '  | ')}\n`);
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new InputError(`${titleOf(name)}: it runs only if you agree. Read it above, then add --allow-rewards.`);
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Run it, in a sandbox with no network and no files? [y/N] ').catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError(`${titleOf(name)}: you did not allow it to run.`);
  await writeFiles(folder, [textFile(record, '')]);
}

async function start(name: string, code: string): Promise<SandboxedReward> {
  const call = await (await import('../rewards/sandbox/sandbox.ts')).createSandbox(name, code);
  // node:vm runs none of the user's code. It is only the timer, since it can stop WebAssembly in mid-flight.
  const script = new Script('work()');
  const context = createContext();
  return (input) =>
    new Promise((resolve) => {
      context.work = (): RewardOutput => call(input);
      try {
        resolve(
          script.runInContext(context, { timeout: TIME_LIMIT_MILLISECONDS, displayErrors: false }) as RewardOutput,
        );
      } catch (error) {
        throw (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooSlow(name) : error;
      }
    });
}

/** Starts each reward once, however often it is asked for. */
export function rewardStarter({ allowRewards }: RewardOptions): StartReward {
  const started = new Map<string, SandboxedReward>();
  return async (name, code) => {
    const key = `${name}\n${code}`;
    if (!allowRewards && !started.has(key)) await requireAgreement(name, code);
    const reward = started.get(key) ?? (await start(name, code));
    started.set(key, reward);
    return reward;
  };
}
