import type { ReactElement } from 'react';
import { Field, Fold } from '../controls/Fields.tsx';
import { useHubToken, useSettings } from '../state/settings.ts';

export function HubFields(): ReactElement {
  const endpoint = useSettings((state) => state.hubEndpoint);
  const token = useHubToken((state) => state.token);
  return (
    <>
      <Field label="Hub address">
        {(attributes) => (
          <input
            {...attributes}
            type="url"
            placeholder="https://huggingface.co"
            value={endpoint}
            onChange={({ target }) => useSettings.setState({ hubEndpoint: target.value })}
          />
        )}
      </Field>
      <Field
        label="Hub token"
        hint="For gated or private models and data. Sent only to that address, and forgotten when this tab closes."
      >
        {(attributes) => (
          <input
            {...attributes}
            type="password"
            autoComplete="off"
            value={token}
            onChange={({ target }) => useHubToken.setState({ token: target.value })}
          />
        )}
      </Field>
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
