import { useState, type ReactElement, type ReactNode } from 'react';
import { isRewardPath, LONGEST_REWARD_CODE } from '../../config/custom-rewards.ts';
import { hasTurns, SCRIPT_KEYS, type ScriptKey } from '../../config/turns.ts';
import { configKeys } from '../../methods/registry.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Choice, Segments, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import type { ConfigProps } from '../methods/panel.ts';
import { SandboxHint } from '../rewards/ConsentDialog.tsx';
import { allowReward } from '../rewards/consent.ts';
import { setValues } from '../state/draft.ts';
import { Play } from './Play.tsx';
import { openScript, type OpenedScript } from './editor.ts';
import { TEMPLATES } from './templates.ts';
import { valuesOf } from './values.ts';
import './editor.css';

/** Room for a few short turns, where the form was set up for one. */
const FIRST_LENGTH = 128;
const [OWN, NONE] = ['Your code', 'None'];

const HINTS: Readonly<Record<ScriptKey, ReactNode>> = {
  environment: (
    <>
      <code>reset(row)</code> gives <code>{'{ state, messages }'}</code>, and <code>step(state, reply)</code> gives{' '}
      <code>{'{ state, messages, reward, done }'}</code>. Only the state, which is plain JSON, lasts from call to call.{' '}
      <code>Math.random</code> is seeded.
    </>
  ),
  tools: (
    <>
      Export <code>{'tools: { name: { description, parameters, run(args) } }'}</code>. What <code>run</code> returns or
      throws goes back to the model as text.
    </>
  ),
};

export function ScriptEditor({ config, opened }: ConfigProps & { readonly opened: OpenedScript }): ReactElement {
  const [key, setKey] = useState(opened.key);
  const ownOf = (each: ScriptKey): string | undefined =>
    (each === opened.key && opened.file?.code) || (config[each] ?? undefined);
  const startOf = (each: ScriptKey): string =>
    ownOf(each) ? OWN : each === opened.key ? Object.keys(TEMPLATES[each])[0] : NONE;
  const [sources, setSources] = useState({ environment: startOf('environment'), tools: startOf('tools') });
  // Each template keeps its own edits, so that a look at another loses nothing.
  const [edits, setEdits] = useState<Partial<Record<string, string>>>({});
  const [turns, setTurns] = useState(String(config.max_turns));
  const [length, setLength] = useState(
    String(Math.max(config.max_completion_length, hasTurns(config) ? 0 : FIRST_LENGTH)),
  );
  // Code that came with a config is agreed to only by having been in front of the user.
  const [seen, setSeen] = useState([opened.key]);

  const slotOf = (each: ScriptKey): string => `${each} ${sources[each]}`;
  const codeOf = (each: ScriptKey): string =>
    edits[slotOf(each)] ?? (sources[each] === OWN ? ownOf(each) : TEMPLATES[each][sources[each]]) ?? '';
  const max_turns = configKeys.max_turns.safeParse(turns).data;
  const max_completion_length = configKeys.max_completion_length.safeParse(length).data;
  const [tools, environment] = SCRIPT_KEYS.map((each) => (codeOf(each).trim() ? codeOf(each) : null));
  const values =
    max_turns && max_completion_length
      ? valuesOf(config, { tools, environment, max_turns, max_completion_length })
      : undefined;

  const agree = (): Promise<unknown> => Promise.all(seen.map(codeOf).filter(Boolean).map(allowReward));
  const close = (): void => openScript(undefined);
  const save = (): void =>
    void agree().then(() => {
      setValues(values!);
      close();
    });
  const show = (next: ScriptKey): void => {
    setKey(next);
    setSeen([...seen, next]);
  };

  return (
    <Dialog
      wide
      title="Tools and environment"
      keepOpen={Object.keys(edits).length > 0}
      action={{ text: 'Use in training', disabled: !values, onClick: save }}
      onClose={close}
    >
      <div className="script-editor">
        <div className="stack">
          {opened.file && (
            <Notice tone="info">
              This code is from {opened.file.name}. It does not run until you play it or use it.
            </Notice>
          )}
          <Segments
            label="Which code"
            value={key}
            options={{ environment: 'Environment', tools: 'Tools' }}
            onChange={show}
          />
          <div className="script-settings">
            <Choice
              label="Start from"
              value={sources[key]}
              options={[...(ownOf(key) ? [OWN] : []), ...Object.keys(TEMPLATES[key]), NONE].map(
                (title) => [title, title] as const,
              )}
              onChange={(title) => setSources({ ...sources, [key]: title })}
            />
            <TextBox label="Most turns" title="max_turns" inputMode="numeric" value={turns} onChange={setTurns} />
            <TextBox
              label="Most tokens"
              title="max_completion_length: for all turns together"
              inputMode="numeric"
              value={length}
              onChange={setLength}
            />
          </div>
          {!values && (
            <Notice tone="error">Most turns must be a whole number from 1 to 1,000, and most tokens at least 1.</Notice>
          )}
          {isRewardPath(codeOf(key)) && (
            <Notice tone="info">This names a file. Drop it on the page, or paste its code here.</Notice>
          )}
          <TextBox
            label="JavaScript"
            hint={HINTS[key]}
            className="code"
            rows={16}
            spellCheck={false}
            maxLength={LONGEST_REWARD_CODE}
            placeholder={key === 'tools' ? 'No tools' : 'No environment'}
            value={codeOf(key)}
            onChange={(text) => setEdits({ ...edits, [slotOf(key)]: text })}
          />
          <SandboxHint each="call" />
        </div>
        <Play values={tools || environment ? values : undefined} startsAtOnce={opened.plays} onStart={agree} />
      </div>
    </Dialog>
  );
}
