import type { ReactElement } from 'react';
import { departures, type TrainConfig } from '../../methods/registry.ts';
import { Notice } from '../controls/Notice.tsx';
import { KeyBox } from './KeyBox.tsx';

/** What a run will send away, and the keys that it may need. It stands outside any fold: a config can name any address. */
export function Departures({ config }: { readonly config: TrainConfig }): ReactElement | null {
  const sent = departures(config);
  const addresses = [...new Set(sent.map(({ url }) => url))];
  if (addresses.length === 0) return null;
  return (
    <section className="form-section" aria-label="Text that leaves this machine">
      <Notice tone="warning">{sent.map(({ text }) => text).join('\n')}</Notice>
      {addresses.map((address) => (
        <KeyBox key={address} address={address} label={`API key for ${new URL(address).host}`} />
      ))}
    </section>
  );
}
