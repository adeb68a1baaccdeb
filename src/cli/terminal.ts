/** What a command says: results on stdout, and on stderr everything else, such as why it cannot do its job. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { getSystemErrorMap } from 'node:util';
import { InputError, MissingBaseError } from '../base/errors.ts';
import { GpuError } from '../gpu/device.ts';
import type { CallOptions } from '../runs/caller.ts';

/** The program whose call of the package is under way, if one is. It hears everything, in place of the terminal. */
export const caller = new AsyncLocalStorage<CallOptions>();

/** A log file gets a line of progress this often, at most; a terminal rewrites one line in place. */
const LOGGED_PROGRESS_MILLISECONDS = 15_000;
const SHOWN_PROGRESS_MILLISECONDS = 100;
const CLEAR_LINE = '\r\x1b[K';

let lastWritten = performance.now();
let isShowingProgress = false;

/** Messages quote users' files, which must not be able to drive the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

export function say(text: string): void {
  const program = caller.getStore();
  if (program) return program.onNotice?.(text);
  process.stderr.write(`${process.stderr.isTTY ? CLEAR_LINE : ''}${printable(text)}\n`);
  lastWritten = performance.now();
}

export function showProgress(text: string): void {
  const program = caller.getStore();
  if (program) return program.onProgress?.({ phase: text });
  const { isTTY, columns } = process.stderr;
  if (performance.now() - lastWritten < (isTTY ? SHOWN_PROGRESS_MILLISECONDS : LOGGED_PROGRESS_MILLISECONDS)) return;
  process.stderr.write(isTTY ? CLEAR_LINE + printable(text).slice(0, (columns || 80) - 1) : `${printable(text)}\n`);
  lastWritten = performance.now();
  isShowingProgress = true;
}

/** Writes a line of the result to stdout, which may share the terminal with a line of progress. */
export function printResult(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  process.stdout.write(`${text}\n`);
}

/** Writes a model's own words to stdout. A pipe gets them unchanged. */
export function printPiece(text: string): void {
  if (process.stderr.isTTY && isShowingProgress) process.stderr.write(CLEAR_LINE);
  isShowingProgress = false;
  process.stdout.write(process.stdout.isTTY ? printable(text) : text);
}

export function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 1e6).toLocaleString('en')} MB`;
}

/** What the system refused, such as a write to a read-only disk: the path and the cause. A stack would add nothing. */
export function systemFault(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code, errno = 0, path, syscall, message } = error as NodeJS.ErrnoException;
  const withNul = code === 'ERR_INVALID_ARG_VALUE' && /null bytes\. Received (.*)/s.exec(message)?.[1];
  if (withNul) return `${withNul}: a path cannot hold a NUL character. Within double quotes, write a backslash twice.`;
  if (syscall === undefined) return undefined;
  const cause = getSystemErrorMap().get(errno)?.[1];
  if (!path || !cause) return message;
  return `${path}: ${['mkdir', 'access'].includes(syscall) ? 'cannot write there: ' : ''}${cause} (${code}).`;
}

/** For `catch`, in the commands that have the flag. */
export function adviseBase(error: unknown): never {
  throw error instanceof MissingBaseError ? new InputError(`${error.message}\nName the base with --base.`) : error;
}

/** Only a fault of our own shows its stack. */
export async function reportingFailure(command: () => Promise<unknown>): Promise<void> {
  // `rollout score ... | head` has what it wants.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') say(`error: cannot write the result: ${error.message}`);
    process.exit(process.exitCode ?? (error.code === 'EPIPE' ? 0 : 1));
  });
  // The terminal has been closed, and a run still has its checkpoint to write.
  process.stderr.on('error', () => undefined);
  try {
    await command();
  } catch (error) {
    const fault = error instanceof InputError || error instanceof GpuError ? error.message : systemFault(error);
    if (fault === undefined) throw error;
    say(`error: ${fault}`);
    process.exitCode = 1;
  }
}
