import { useState, type ReactElement } from 'react';
import { rewardNameConflicts } from '../../config/conflicts.ts';
import { isRewardName, LONGEST_REWARD_CODE, REWARD_NAME_RULE } from '../../config/custom-rewards.ts';
import { readNumber } from '../../config/fields.ts';
import { reservedRewardNames, type TrainConfig } from '../../methods/registry.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Choice, TextBox } from '../controls/Fields.tsx';
import { Notice } from '../controls/Notice.tsx';
import { panelOf } from '../methods/panels.ts';
import { SandboxHint } from './ConsentDialog.tsx';
import { RewardTrials } from './RewardTrials.tsx';
import { openEditor, saveReward, unpaidOf, type Opened } from './editor.ts';
import { TEMPLATES, type TemplateName } from './templates.ts';

interface EditorProps {
  readonly config: TrainConfig;
  readonly opened: Opened;
}

function nameFault(name: string, { config, opened }: EditorProps): string | undefined {
  if (!isRewardName(name)) return `The name must be ${REWARD_NAME_RULE}.`;
  if (name !== opened.replaces && name in config.custom_rewards) return `You already have a reward called ${name}.`;
  return rewardNameConflicts({ reward_funcs: [], custom_rewards: { [name]: '' } }, reservedRewardNames(config), []).at(
    0,
  )?.message;
}

export function RewardEditor(props: EditorProps): ReactElement {
  const { config, opened } = props;
  const [name, setName] = useState(opened.name);
  const [weightText, setWeightText] = useState(String(opened.weight));
  const { hasCandidates } = panelOf(config);
  const [template, setTemplate] = useState<TemplateName>(hasCandidates ? 'rank' : 'length');
  // Each template keeps its own edits, so that a look at another loses nothing.
  const [edits, setEdits] = useState<Partial<Record<TemplateName, string>>>({});
  const code = edits[template] ?? opened.code ?? TEMPLATES[template].code;
  const offered = Object.entries(TEMPLATES).filter(([key]) => hasCandidates || key !== 'rank');
  const weight = readNumber(weightText);
  const fault = nameFault(name, props) ?? (weight === undefined ? 'The weight must be a number.' : undefined);
  const unpaid = unpaidOf(config);
  const close = (): void => openEditor(undefined);

  const save = (): void => void saveReward(config, { name, weight: weight ?? 0, code }, opened.replaces).then(close);
  const action = { text: 'Use this reward', disabled: fault !== undefined, onClick: save };

  return (
    <Dialog wide title="Your own reward" keepOpen={Object.keys(edits).length > 0} action={action} onClose={close}>
      <div className="reward-editor">
        <div className="stack">
          {opened.fileName && (
            <Notice tone="info">
              This code is from {opened.fileName}. It does not run until you try it or use it.
            </Notice>
          )}
          {unpaid && (
            <Notice tone="warning">
              This form pays its method's own rewards, because {unpaid.why}. Using yours ends that: the run will pay{' '}
              {[...new Set([...config.reward_funcs, name])].join(', ')}.
            </Notice>
          )}
          <div className="reward-name">
            <TextBox label="Name" value={name} spellCheck={false} onChange={setName} />
            <TextBox label="Weight" inputMode="decimal" value={weightText} onChange={setWeightText} />
          </div>
          {fault && <Notice tone="error">{fault}</Notice>}
          {opened.code === undefined && (
            <Choice
              label="Start from"
              value={template}
              options={offered.map(([key, { title }]) => [key, title] as const)}
              onChange={(key) => setTemplate(key as TemplateName)}
            />
          )}
          <TextBox
            label="JavaScript"
            hint={
              <>
                It is given{' '}
                <code>
                  {'{ completion, row, messages, group, problem, answers, valid, candidates, truncated, tokens }'}
                </code>
                , where a candidate is <code>{'{ answer, confidence, correct }'}</code>. Return a number, or null to
                leave the reward out for that rollout.
              </>
            }
            className="code"
            rows={16}
            spellCheck={false}
            maxLength={LONGEST_REWARD_CODE}
            value={code}
            onChange={(text) => setEdits({ ...edits, [template]: text })}
          />
          <SandboxHint />
        </div>
        <RewardTrials name={name} code={code} />
      </div>
    </Dialog>
  );
}
