import type { ReactElement } from 'react';
import { isScript, MEMORY_MIB, TIME_LIMIT_MILLISECONDS } from '../../rewards/sandbox/contract.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { useQuestions } from './consent.ts';
import './rewards.css';

export function SandboxHint({ each = 'completion' }: { readonly each?: string }): ReactElement {
  return (
    <p className="hint">
      It runs in a sandbox, with {TIME_LIMIT_MILLISECONDS / 1000} s and {MEMORY_MIB} MiB for each {each}, and cannot
      reach the network or anything stored here.
    </p>
  );
}

export function ConsentDialog(): ReactElement | null {
  const question = useQuestions(({ waiting }) => waiting.at(0));
  if (!question) return null;
  const { name, code, answer } = question;
  return (
    <Dialog
      key={code}
      wide
      title={isScript(name) ? `Run ${name.toLowerCase()}?` : `Run the reward "${name}"?`}
      onClose={() => answer(false)}
      closeLabel="Do not run it"
      action={{ text: 'Run this code', onClick: () => answer(true) }}
    >
      <p>
        This JavaScript came with the config. It decides what the model is {isScript(name) ? 'told' : 'paid for'}, so
        read it first.
      </p>
      <pre
        className="well reward-code"
        tabIndex={0}
        role="region"
        aria-label={isScript(name) ? 'The code' : "The reward's code"}
      >
        {code}
      </pre>
      <SandboxHint each={isScript(name) ? 'call' : undefined} />
    </Dialog>
  );
}
