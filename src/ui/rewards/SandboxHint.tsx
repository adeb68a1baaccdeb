import type { ReactElement } from 'react';
import { MEMORY_MIB, TIME_LIMIT_MILLISECONDS } from '../../rewards/sandbox/limits.ts';

export function SandboxHint(): ReactElement {
  return (
    <p className="hint">
      It runs in a sandbox, with {TIME_LIMIT_MILLISECONDS / 1000} s and {MEMORY_MIB} MiB for each completion, and cannot
      reach the network or anything stored here.
    </p>
  );
}
