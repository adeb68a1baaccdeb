import { createSandbox } from '../../rewards/sandbox/sandbox.ts';
import { serve } from '../serve.ts';
import type { SandboxWorker } from './protocol.ts';

let sandbox: SandboxWorker['call'];

serve<SandboxWorker>({
  async load(name, code) {
    sandbox = await createSandbox(name, code);
  },
  call: (input) => sandbox(input),
});
