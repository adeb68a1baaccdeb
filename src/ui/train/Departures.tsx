import type { ReactElement } from 'react';
import { departures, type TrainConfig } from '../../methods/registry.ts';
import { TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { useJudgeKeys } from '../state/settings.ts';

export function KeyBox({ address, label }: { readonly address: string; readonly label: string }): ReactElement {
  const keys = useJudgeKeys((state) => state.keys);
  return (
    <TextBox
      label={label}
      hint="If it needs one. It is forgotten when this page is left."
      type="password"
      autoComplete="off"
      value={keys[address] ?? ''}
      onChange={(text) => useJudgeKeys.setState({ keys: { ...keys, [address]: text.trim() } })}
    />
  );
}

/** What runs will send away, and the keys that they may need. It stands outside any fold: a config can name any address. */
export function Departures({ configs }: { readonly configs: readonly TrainConfig[] }): ReactElement | null {
  const sent = configs.flatMap(departures);
  const addresses = [...new Set(sent.map(({ url }) => url))];
  if (addresses.length === 0) return null;
  return (
    <div className="form-section" role="group" aria-label="Text that leaves this machine">
      <Notice tone="warning">{[...new Set(sent.map(({ text }) => text))].join('\n')}</Notice>
      {addresses.map((address) => (
        <KeyBox key={address} address={address} label={`API key for ${new URL(address).host}`} />
      ))}
    </div>
  );
}
