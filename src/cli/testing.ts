/** Runs the real command line, as `npm run rollout` does, in a folder of the test's own. */
import { spawn, type ChildProcess } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { runPython } from '../model/testing/python.ts';
import { packagePath } from './paths.ts';

export interface Outcome {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** Called with all the output so far, whenever there is more. */
  readonly onOutput?: (output: string, child: ChildProcess) => void;
}

export function runNode(args: readonly string[], { cwd, env, input, onOutput }: RunOptions = {}): Promise<Outcome> {
  const child = spawn(process.execPath, args, { cwd: cwd ?? packagePath('.'), env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      output[stream] += text;
      onOutput?.(output.stderr + output.stdout, child);
    });
  }
  child.stdin.end(input);
  return new Promise((resolve, reject) =>
    child.on('error', reject).on('close', (code) => resolve({ code, ...output })),
  );
}

/** `--set` for each entry. */
export function overrides(values: Readonly<Record<string, unknown>>): string[] {
  return Object.entries(values).flatMap(([key, value]) => ['--set', `${key}=${JSON.stringify(value)}`]);
}

/** Made at the top of a test file, and deleted after it. */
export class Workspace {
  readonly root = mkdtempSync(join(tmpdir(), 'rollout-test-'));

  constructor() {
    afterAll(() => rmSync(this.root, { recursive: true, force: true }));
  }

  path(name: string): string {
    return join(this.root, name);
  }

  /** Gives the full path. */
  write(name: string, content: string | Uint8Array): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  writeJsonl(name: string, lines: readonly object[]): string {
    return this.write(name, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  }

  text(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  jsonl<Line = Record<string, number>>(name: string): Line[] {
    return parseLines(this.text(name));
  }

  rollout(args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
    const env = { INIT_CWD: this.path(options.cwd ?? '.'), ...options.env };
    return runNode(['--import', 'tsx', 'src/cli/npm-script.ts', ...args], { ...options, cwd: undefined, env });
  }

  async succeeds(args: readonly string[], options?: RunOptions): Promise<Outcome> {
    const outcome = await this.rollout(args, options);
    expect(outcome.code, outcome.stderr).toBe(0);
    return outcome;
  }

  /** Bad input: a message, no stack, and no result. */
  async refuses(args: readonly string[], message: RegExp, options?: RunOptions): Promise<void> {
    const { code, stdout, stderr } = await this.rollout(args, options);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at .*\.[jt]s:\d+/m);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  }

  /** Takes a finished LoRA run's last checkpoint away, in a copy, and resumes that. */
  async expectExactResume(run: string, lastStep: number): Promise<void> {
    const copy = `${run}-resumed`;
    cpSync(this.path(run), this.path(copy), { recursive: true });
    for (const name of ['final', `checkpoint-${lastStep}`]) rmSync(this.path(`${copy}/${name}`), { recursive: true });
    await this.succeeds(['train', '--output', copy, '--resume']);
    for (const file of ['metrics.jsonl', 'rollouts.jsonl', 'final/adapter_model.safetensors']) {
      const [resumed, straight] = [copy, run].map((folder) => readFileSync(this.path(`${folder}/${file}`)));
      expect(resumed.equals(straight), file).toBe(true);
    }
  }

  /** Exports, in both formats, the checkpoint that drew `step`. python/check_run.py fails beyond an error of 2e-3. */
  async expectPyTorchReplays(run: string, step: number): Promise<void> {
    const replay = (...more: string[]): Promise<string> =>
      runPython('check_run.py', [this.path(run), '--step', String(step), ...more]);
    for (const format of ['adapter', 'merged']) {
      const checkpoint = String(step - 1);
      await this.succeeds(['export', '--run', run, '--checkpoint', checkpoint, '--format', format, '--output', format]);
      console.log(format, await replay('--weights', this.path(format)));
    }
    await expect(replay(), 'the untrained model must not pass').rejects.toThrow('The log-probabilities differ');
  }
}

export function parseLines<Line>(text: string): Line[] {
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line) as Line] : []));
}
