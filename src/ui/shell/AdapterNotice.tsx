import { useState, type ReactElement } from 'react';
import type { AdapterReport } from '../../workers/protocol.ts';
import { Notice } from '../controls/Notice.tsx';
import { useStudio } from '../state/studio.ts';
import { webGpuSteps } from './webgpu-help.ts';

const CAUSES = {
  insecure: 'Browsers offer it only to pages on HTTPS or localhost.',
  unsupported: 'This browser lacks it, or has it turned off.',
  'no-adapter': 'The browser found no graphics adapter that it is willing to use.',
};

function Steps({ kind }: { readonly kind: AdapterReport['kind'] }): ReactElement {
  return (
    <ol>
      {webGpuSteps(kind, navigator.userAgent).map((step) => (
        <li key={step}>{step.split('`').map((piece, i) => (i % 2 ? <code key={i}>{piece}</code> : piece))}</li>
      ))}
    </ol>
  );
}

export function AdapterNotice(): ReactElement | null {
  const adapter = useStudio((state) => state.adapter);
  const [dismissed, setDismissed] = useState(false);
  if (!adapter || adapter.kind === 'hardware' || dismissed) return null;
  if ('name' in adapter) {
    return (
      <Notice tone="warning" onDismiss={() => setDismissed(true)}>
        <details>
          <summary>
            <strong>WebGPU is on a software adapter,</strong> so training runs on the CPU, far slower than on a graphics
            card. <span className="link">How to fix it</span>
          </summary>
          <Steps kind={adapter.kind} />
        </details>
      </Notice>
    );
  }
  return (
    <Notice tone="error">
      <strong>WebGPU is not available, and training a language model needs it.</strong> {CAUSES[adapter.kind]}
      <Steps kind={adapter.kind} />
    </Notice>
  );
}
