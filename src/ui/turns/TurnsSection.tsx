/** The Train form's tools and environment. */
import { lazy, Suspense, type ReactElement } from 'react';
import { isRewardPath } from '../../config/custom-rewards.ts';
import { hasTurns, SCRIPT_KEYS } from '../../config/turns.ts';
import { canPlayEpisodes } from '../../methods/registry.ts';
import { Button } from '../controls/Button.tsx';
import { Fold } from '../controls/Fields.tsx';
import { counted } from '../format.ts';
import type { ConfigProps } from '../methods/panel.ts';
import { openScript, useScriptEditor } from './editor.ts';

const ScriptEditor = lazy(async () => ({ default: (await import('./ScriptEditor.tsx')).ScriptEditor }));

/** In plain sight, once there are any. */
export function TurnsSection({ config }: ConfigProps): ReactElement {
  const opened = useScriptEditor((state) => state.opened);
  const keys = SCRIPT_KEYS.filter((key) => config[key]);
  const key = keys[keys.length - 1];
  const files = keys.map((each) => config[each]!).filter(isRewardPath);
  return (
    <>
      {hasTurns(config) && (
        <section className="form-section" aria-label="Tools and environment">
          <h2>
            {keys.length > 1 ? 'Tools and environment' : key === 'tools' ? 'Tools' : 'Environment'}{' '}
            <span className="hint">up to {counted(config.max_turns, 'turn')}</span>
          </h2>
          <div className="row">
            <Button icon="play" onClick={() => openScript({ key, plays: true })}>
              Play
            </Button>
            <Button icon="edit" onClick={() => openScript({ key })}>
              Edit the code
            </Button>
          </div>
          {files.length > 0 && <p className="hint">The code is in {files.join(' and ')}. Drop it here.</p>}
        </section>
      )}
      <Suspense>{opened && <ScriptEditor key={opened.file?.code} config={config} opened={opened} />}</Suspense>
    </>
  );
}

export function TurnsFold({ config }: ConfigProps): ReactElement | undefined {
  if (hasTurns(config) || !canPlayEpisodes(config)) return undefined;
  return (
    <Fold title="Tools and environment" edited={false}>
      <p className="hint">JavaScript that answers the model, so that a rollout has several turns.</p>
      <div className="wrap">
        <Button icon="code" onClick={() => openScript({ key: 'environment' })}>
          Write an environment
        </Button>
        <Button icon="code" onClick={() => openScript({ key: 'tools' })}>
          Write tools
        </Button>
      </div>
    </Fold>
  );
}
