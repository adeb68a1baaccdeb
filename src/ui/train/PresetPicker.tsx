import type { ReactElement } from 'react';
import { allMethods, PRESETS } from '../../methods/registry.ts';
import { Button, FileButton } from '../controls/Button.tsx';
import { Choice, Options } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { chooseOwnTask, isForOwnTasks } from '../data/train-data.ts';
import { receiveFiles } from '../incoming/route.ts';
import { choosePreset, useDraft } from '../state/draft.ts';
import { reportCrash, studio } from '../state/studio.ts';
import { reportSummary } from './KeyReport.tsx';
import { UndoButtons } from './Undo.tsx';
import { downloadConfig, openReport } from './config-file.ts';
import { copyLink, useLinkNotice } from './link.ts';

const FILE = 'file';
const OWN_TASK = 'own';
const ABOUT_OWN_TASK = 'Your file and your rewards, on a small real model under LoRA. Prompts go to it as they are.';

/** Resolves the form afresh, since what was typed last may not have been reviewed yet. */
async function downloadForm(): Promise<void> {
  const { resolved, error } = await studio.call((api) => api.review(useDraft.getState().draft));
  if (resolved && !error) await downloadConfig(resolved.name, resolved.config);
}

function LinkNotice(): ReactElement | null {
  const notice = useLinkNotice((state) => state.notice);
  if (!notice) return null;
  const { tone, text, address } = notice;
  return (
    <Notice tone={tone} onDismiss={() => useLinkNotice.setState({ notice: undefined })}>
      {text}
      {address && <input readOnly aria-label="Link" value={address} onFocus={({ target }) => target.select()} />}
    </Notice>
  );
}

export function PresetPicker(): ReactElement {
  const { preset, base, isOwnTask } = useDraft((state) => state.draft);
  const report = useDraft((state) => state.report);
  const faulty = useDraft((state) => state.error !== undefined || state.resolved?.config.reward_funcs.length === 0);
  const hint = base ? report && reportSummary(report) : isOwnTask ? ABOUT_OWN_TASK : PRESETS[preset]?.description;

  return (
    <div className="form-section preset-picker">
      <UndoButtons />
      <Choice
        label="Preset"
        hint={hint}
        value={base ? FILE : isOwnTask ? OWN_TASK : preset}
        options={base && [[FILE, base.name]]}
        onChange={(name) => (name === OWN_TASK ? void chooseOwnTask() : choosePreset(name))}
      >
        {allMethods().map(
          ({ name: method, title, presets }) =>
            presets && (
              <optgroup key={title} label={title}>
                {isForOwnTasks(method) && <option value={OWN_TASK}>Your own prompts</option>}
                <Options of={Object.entries(presets).map(([name, each]) => [name, each.title] as const)} />
              </optgroup>
            ),
        )}
      </Choice>
      <div className="config-actions">
        <FileButton look="quiet" picks={['.yaml', '.yml']} onPick={receiveFiles}>
          Open YAML
        </FileButton>
        <Button
          look="quiet"
          icon="download"
          aria-label="Download this config as YAML"
          title={faulty ? 'Mend the settings first' : 'Every key, for this app or the command line'}
          disabled={faulty}
          onClick={() => void downloadForm().catch(reportCrash)}
        >
          Download
        </Button>
        <Button
          look="quiet"
          icon="link"
          aria-label="Copy a link to these settings"
          title={faulty ? 'Mend the settings first' : 'Copy a link to these settings'}
          disabled={faulty}
          onClick={() => void copyLink().catch(reportCrash)}
        >
          Link
        </Button>
        {base && (
          <Button look="quiet" icon="info" onClick={() => openReport()}>
            Report
          </Button>
        )}
      </div>
      <LinkNotice />
    </div>
  );
}
