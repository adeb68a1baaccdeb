/** What there is to train, in the space that a run will fill. */
import type { ReactElement } from 'react';
import { isStarterData, STARTER_DATA } from '../../base/starters.ts';
import { allMethods, PRESETS } from '../../methods/registry.ts';
import { FileButton } from '../controls/Button.tsx';
import { DATA_EXTENSIONS, receiveData } from '../data/importing.ts';
import { chooseOwnTask, isForOwnTasks } from '../data/train-data.ts';
import { panelOf } from '../methods/panels.ts';
import { RecordedRuns } from '../recorded/RecordedRuns.tsx';
import { choosePreset, forgetData, useDraft } from '../state/draft.ts';
import { lackOf } from './TrainButton.tsx';

interface CardProps {
  readonly preset: string;
  readonly title: string;
  readonly text: string;
  readonly note?: string;
}

function PresetCard({ preset, title, text, note }: CardProps): ReactElement {
  const isChosen = useDraft(({ draft }) => draft.preset === preset && !draft.base && !draft.isOwnTask);
  const choose = (): void => {
    forgetData();
    choosePreset(preset);
    // In one column, the form is out of sight.
    document.querySelector('.side-footer')?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <button type="button" className="card gallery-card" aria-pressed={isChosen} onClick={choose}>
      <strong>{title}</strong> <span>{text}</span> {note && <small>{note}</small>}
    </button>
  );
}

async function receiveOwn(files: File[]): Promise<void> {
  const { draft, resolved } = useDraft.getState();
  // A dropped config may be waiting for this very file.
  if (!draft.base && !isForOwnTasks(resolved?.config.method ?? '')) await chooseOwnTask();
  receiveData({ files });
}

export function Gallery(): ReactElement {
  const resolved = useDraft((state) => state.resolved);
  const lacking = resolved && lackOf(resolved.config);
  const own = allMethods()
    .filter(({ name }) => isForOwnTasks(name))
    .flatMap(({ presets = {} }) => Object.keys(presets));
  const papers = allMethods().flatMap(({ name, title, presets = {} }) => {
    const text = panelOf({ method: name }).summary;
    const [preset] = Object.keys(presets);
    const data = presets[preset]?.values.dataset_name ?? '';
    return text && isStarterData(data) ? { preset, title, text, note: `Starter: ${STARTER_DATA[data]}` } : [];
  });
  return (
    <section className="empty-state gallery" aria-label="Gallery">
      <h2>Teach a language model with rewards</h2>
      <p className="empty-lead">
        Reinforcement learning on your own machine, inside this tab.{' '}
        {!lacking && (
          <>
            Press <strong>Train</strong> to {resolved ? `run “${resolved.title}”` : 'begin'}.
          </>
        )}
      </p>
      <h3>Learn from your own prompts</h3>
      <div className="gallery-drop">
        <div className="grow">
          <strong>Drop a file anywhere on this page</strong>
          <p>
            JSON Lines, CSV or Parquet. Answers are optional, and rewards can read any column. It stays on this machine.
          </p>
          <code>{'{"prompt": "Describe the sea in 12 words.", "words": 12}'}</code>
        </div>
        <FileButton picks={DATA_EXTENSIONS} onPick={(files) => void receiveOwn(files)}>
          Choose a file
        </FileButton>
      </div>
      <div className="gallery-cards">
        {own.map((name) => (
          <PresetCard key={name} preset={name} title={PRESETS[name].title} text={PRESETS[name].description} />
        ))}
      </div>
      <h3>Or run one of the five papers</h3>
      <div className="gallery-cards gallery-papers">
        {papers.map((paper) => (
          <PresetCard key={paper.preset} {...paper} />
        ))}
      </div>
      <p className="hint">
        A starter has nothing to download. You can also drop a TRL YAML, a model's folder or a run's zip.
      </p>
      <RecordedRuns />
    </section>
  );
}
