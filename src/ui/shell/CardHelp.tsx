/** Why the studio computes on the CPU, and how to have it use a graphics card. */
import type { ReactElement } from 'react';
import { createPortal } from 'react-dom';
import type { AdapterReport } from '../../workers/protocol.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { webGpuSteps } from './webgpu-help.ts';

const CAUSES = {
  insecure: 'Browsers offer WebGPU only to pages on HTTPS or localhost.',
  unsupported: 'This browser lacks WebGPU, or has it turned off.',
  'no-adapter': 'The browser found no graphics card that it is willing to use for WebGPU.',
  software:
    "The browser's only WebGPU adapter is a software one, which is slower than the studio's own code for the CPU.",
  hardware: '',
};

export function CardHelp({
  adapter,
  onClose,
}: {
  readonly adapter: AdapterReport;
  readonly onClose: () => void;
}): ReactElement {
  return createPortal(
    <Dialog title="Use a graphics card" onClose={onClose}>
      <p>
        {CAUSES[adapter.kind]} So everything runs on the CPU. The starters are quick there, but a real model trains many
        times as fast on a card. If this machine has one:
      </p>
      <ol className="dialog-list">
        {webGpuSteps(adapter.kind, navigator.userAgent).map((step) => (
          <li key={step}>{step.split('`').map((piece, i) => (i % 2 ? <code key={i}>{piece}</code> : piece))}</li>
        ))}
      </ol>
      {adapter.cpu.isHeldBack && isSecureContext && (
        <p>
          This visit uses only one of the CPU's cores. Once the site has been saved for use offline, a reload uses them
          all.
        </p>
      )}
    </Dialog>,
    document.body,
  );
}
