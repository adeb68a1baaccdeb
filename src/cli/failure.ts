/** How a command ends when it cannot do its job. */
import { getSystemErrorMap } from 'node:util';
import { InputError, MissingBaseError } from '../base/errors.ts';
import { GpuError } from '../gpu/device.ts';
import { say } from './terminal.ts';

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
    say(`error: ${fault}${error instanceof MissingBaseError ? '\nName the base with --base.' : ''}`);
    process.exitCode = 1;
  }
}
