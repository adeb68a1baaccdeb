import type { ReactElement } from 'react';
import { Fold, TextBox } from '../controls/Fields.tsx';
import { useHubToken, useSettings } from '../state/settings.ts';

export function HubAddress(): ReactElement {
  const endpoint = useSettings((state) => state.hubEndpoint);
  return (
    <TextBox
      label="Hub address"
      type="url"
      placeholder="https://huggingface.co"
      value={endpoint}
      onChange={(text) => useSettings.setState({ hubEndpoint: text })}
    />
  );
}

export function HubFields(): ReactElement {
  const token = useHubToken((state) => state.token);
  return (
    <>
      <HubAddress />
      <TextBox
        label="Hub token"
        hint="For gated or private models and data. Sent only to that address, and forgotten when this tab closes."

        type="password"
        autoComplete="off"
        value={token}
        onChange={(text) => useHubToken.setState({ token: text })}
      />
    </>
  );
}

export function HubFold(): ReactElement {
  const endpoint = useSettings((state) => state.hubEndpoint);
  const token = useHubToken((state) => state.token);
  return (
    <Fold title="Hub" edited={endpoint !== '' || token !== ''}>
      <HubFields />
    </Fold>
  );
}
