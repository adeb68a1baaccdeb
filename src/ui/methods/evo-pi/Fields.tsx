/** Evo-PI's part of the Train form. */
import type { ReactElement } from 'react';
import { SMOLLM2_360M } from '../../../base/model-names.ts';
import { RULES, type Role } from '../../../methods/evo-pi/config.ts';
import { Button, FileButton } from '../../controls/Button.tsx';
import { Choice } from '../../controls/Fields.tsx';
import { capitalised } from '../../format.ts';
import { ModelChooser } from '../../models/ModelChooser.tsx';
import { choosePreset, editOf, formConfig, setValues, useDraft } from '../../state/draft.ts';
import { goTo } from '../../state/screen.ts';
import { reportCrash, studio } from '../../state/studio.ts';
import { Flag, KeyChoice, KeyText, NumberGrid } from '../../train/KeyFields.tsx';

/** The Train form's next run begins with these banks. */
export async function beginWithBanks(banks: unknown): Promise<void> {
  if ((await formConfig())?.method !== 'evo-pi') choosePreset('starter-evo-pi');
  setValues({ evo_principles: banks });
}

/** Rejects if the file cannot be read. */
export async function receivePrinciples(file: File): Promise<void> {
  await beginWithBanks(await studio.call((api) => api.readKeyFile('evo_principles', file)));
  goTo('train');
}

const LOCAL_SERVER = 'http://localhost:8080/v1';

function RoleFields({ role }: { readonly role: Role }): ReactElement {
  const [modelKey, urlKey] = [`evo_${role}`, `evo_${role}_url`] as const;
  // As it was chosen, even while the form does not resolve for want of the rest.
  const model = useChosen(modelKey);
  const url = useChosen(urlKey);
  const kind = url !== null ? 'endpoint' : model === null ? 'default' : model === RULES ? RULES : 'local';
  const choose = (wanted: string): void =>
    setValues({
      [modelKey]: { default: null, [RULES]: RULES, local: SMOLLM2_360M, endpoint: 'default' }[wanted],
      [urlKey]: wanted === 'endpoint' ? LOCAL_SERVER : null,
    });
  const name = capitalised(role);
  return (
    <>
      <Choice
        label={name}
        value={kind}
        options={{
          default: role === 'judge' ? 'The base model' : 'The same as the judge',
          local: 'Another model, on this machine',
          endpoint: 'An OpenAI-compatible endpoint',
          [RULES]: "The starter's rules, for toy scans",
        }}
        onChange={choose}
      />
      {kind === 'local' && (
        <ModelChooser
          label={`${name}'s model`}
          value={model ?? ''}
          onChange={(chosen) => setValues({ [modelKey]: chosen })}
        />
      )}
      {kind === 'endpoint' && (
        <>
          <KeyText field={urlKey} label={`${name}'s address`} />
          <KeyText field={modelKey} label={`${name}'s model`} />
        </>
      )}
    </>
  );
}

function useChosen(key: `evo_${Role}` | `evo_${Role}_url`): string | null {
  return useDraft(({ draft, resolved }) => {
    const { typed, value = resolved?.config[key] ?? null } = editOf(draft, key) ?? {};
    return typed ?? (value as string | null);
  });
}

function StartingBanks(): ReactElement {
  const isOwn = useDraft(({ resolved }) => !!resolved?.config.evo_principles);
  return (
    <div className="field">
      <p className="hint">
        {isOwn ? 'It begins with your own principles.' : "It begins with the studio's principles, which a model wrote."}
      </p>
      <div className="config-actions">
        <FileButton look="quiet" picks={['.json']} onPick={([file]) => void receivePrinciples(file).catch(reportCrash)}>
          Open principles.json
        </FileButton>
        {isOwn && (
          <Button look="quiet" icon="close" onClick={() => setValues({ evo_principles: null })}>
            Remove
          </Button>
        )}
      </div>
    </div>
  );
}

export function EvoPiFields(): ReactElement {
  const mode = useDraft(({ resolved }) => resolved?.config.evo_mode);
  return (
    <>
      <KeyChoice
        name="evo_mode"
        label="Principles"
        options={{ evolving: 'Evolve between rounds', fixed: 'Stay fixed', none: 'None: accuracy and format only' }}
      />
      {mode !== 'none' && (
        <>
          <StartingBanks />
          <KeyText
            field="evo_modality"
            label="Modality"
            hint="Such as CT or X-ray, or a name of your own. Blank takes each row's."
          />
          <RoleFields role="judge" />
        </>
      )}
      {mode === 'evolving' && (
        <>
          <RoleFields role="editor" />
          <NumberGrid specs={[['evo_rounds', 'Rounds', 'evo_rounds: the steps are shared evenly between them.']]} />
          <Flag field="evo_review" label="Wait for my review after each revision" />
        </>
      )}
    </>
  );
}
