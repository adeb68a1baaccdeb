/** One model of an eval config: its weights, its sampling and its judge. */
import { useState, type ReactElement } from 'react';
import { isMapping } from '../../../config/fields.ts';
import { bind, isPlaceholder, withKeys, type EvalJson } from '../../../eval/eval-json.ts';
import type { Unbound } from '../../../eval/types.ts';
import type { EntryScoring } from '../../../workers/evaluations/protocol.ts';
import { Button } from '../../controls/Button.tsx';
import { Choice, Fold, TextBox } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { formatNumber } from '../../format.ts';
import { ModelChooser } from '../../models/ModelChooser.tsx';
import { KeyBox } from '../../train/Departures.tsx';
import { editJson, textOf } from '../form.ts';

interface KeyFieldProps {
  readonly json: EvalJson;
  /** Of the config's object that has the key. */
  readonly index: number;
  readonly name: string;
  readonly label: string;
  /** What holds while the box is blank. */
  readonly unsaid?: string;
  readonly isText?: boolean;
}

/** One key of the config. Text that is no number goes in as it is, so that the review can name the fault. */
export function KeyField({ json, index, name, label, unsaid, isText }: KeyFieldProps): ReactElement {
  // "0." must stay as it was typed, though the config has 0.
  const [typing, setTyping] = useState<string>();
  const type = (text: string): void => {
    const isNumber = !isText && Number.isFinite(Number(text));
    const value = text.trim() === '' ? undefined : isNumber ? Number(text) : text;
    setTyping(text);
    editJson((latest) => withKeys(latest, index, { [name]: value }));
  };
  return (
    <TextBox
      label={label}
      inputMode={isText ? 'text' : 'decimal'}
      title={name}
      placeholder={unsaid}
      value={typing ?? textOf(json[index][name])}
      onChange={type}
      onBlur={() => setTyping(undefined)}
    />
  );
}

const JUDGED = 'llm_confidence_verifier';
const MARKERS = {
  matching: 'Matching the reference answers',
  local: 'A judge in this browser',
  endpoint: 'A judge at an OpenAI-compatible endpoint',
  nobody: 'Nobody: outputs only',
};
type Marker = keyof typeof MARKERS;

/** Who says whether an answer is right. */
function JudgeFields({ json, entry }: { readonly json: EvalJson; readonly entry: number }): ReactElement {
  const { check_fn: check, check_fn_args: given } = json[entry + 1];
  const args = isMapping(given) ? given : {};
  const judge: Marker = typeof args.judge_base_url === 'string' ? 'endpoint' : 'local';
  const marker: Marker = check === JUDGED ? judge : check ? 'matching' : 'nobody';
  const model = isPlaceholder(textOf(args.judge_model)) ? '' : textOf(args.judge_model);

  const set = (keys: object, changes: object): void =>
    editJson((latest) =>
      withKeys(latest, entry + 1, { ...keys, check_fn_args: withKeys([args], 0, { ...changes })[0] }),
    );
  const choose = (chosen: Marker): void => {
    const isJudged = chosen === 'local' || chosen === 'endpoint';
    set(
      { check_fn: isJudged ? JUDGED : chosen === 'matching' ? 'confidence_verifier' : undefined },
      { judge_model: isJudged ? '<judge>' : undefined, judge_base_url: chosen === 'endpoint' ? '' : undefined },
    );
  };
  const box = (label: string, key: string, value: string, placeholder?: string): ReactElement => (
    <TextBox
      label={label}
      spellCheck={false}
      placeholder={placeholder}
      value={value}
      onChange={(text) => set({}, { [key]: text })}
    />
  );

  return (
    <>
      <Choice
        label="Answers are marked by"
        value={marker}
        options={MARKERS}
        onChange={(chosen) => choose(chosen as Marker)}
      />
      {marker === 'local' && (
        <ModelChooser
          label="Judge"
          value={model}
          onChange={(chosen) => set({}, { judge_model: chosen || '<judge>' })}
        />
      )}
      {marker === 'endpoint' && (
        <>
          {box("Judge's address", 'judge_base_url', textOf(args.judge_base_url), 'http://localhost:8000/v1')}
          {box("Judge's model", 'judge_model', model)}
        </>
      )}
    </>
  );
}

/** Stands outside any fold, since a config from anywhere can name any address. */
export function JudgeKeys({ addresses }: { readonly addresses: readonly string[] }): ReactElement[] {
  return addresses.map((address) => (
    <section key={address} className="form-section" aria-label="Judge">
      <Notice tone="warning">
        The prompts, their reference answers and the model's replies will be sent to <code>{address}</code>.
      </Notice>
      <KeyBox address={address} label="Its API key" />
    </section>
  ));
}

interface ModelEntryProps {
  readonly json: EvalJson;
  /** From 0. */
  readonly entry: number;
  readonly scoring?: EntryScoring;
  readonly unbound: readonly Unbound[];
}

export function ModelEntry({ json, entry, scoring, unbound }: ModelEntryProps): ReactElement {
  const index = entry + 1;
  const name = textOf(json[index].name) || `Model ${index}`;
  const model = textOf(json[index].model);
  const own = unbound.filter((each) => each.kind !== 'dataset' && each.entry === entry);
  const hasMarker = scoring?.hasTags !== false || json[index].check_fn === JUDGED;
  const rewards = (scoring?.rewards ?? []).map((each) =>
    each.weight === 1 ? each.name : `${each.name} × ${formatNumber(each.weight)}`,
  );
  return (
    <section className="form-section eval-entry" aria-label={name}>
      <ModelChooser
        label={name}
        value={isPlaceholder(model) ? '' : model}
        onChange={(chosen) => editJson((latest) => bind(latest, { kind: 'model', entry }, chosen))}
      />
      {own.map(({ kind, reason }) => (
        <Notice key={kind} tone="warning">
          {reason} {kind === 'judge' ? 'Choose the judge below.' : 'Choose the model to score.'}
        </Notice>
      ))}
      {rewards.length > 0 && <p className="hint">Rewards: {rewards.join(', ')}</p>}
      <Fold title={hasMarker ? 'Sampling and judge' : 'Sampling'} edited={false}>
        <KeyField json={json} index={index} name="name" label="Name" isText />
        <div className="field-grid">
          <KeyField json={json} index={index} name="n" label="Samples a row" unsaid="1" />
          <KeyField json={json} index={index} name="temperature" label="Temperature" unsaid="0" />
          <KeyField json={json} index={index} name="max_tokens" label="Most tokens" unsaid="as trained" />
          <KeyField json={json} index={index} name="seed" label="Seed" unsaid="42" />
        </div>
        {hasMarker && <JudgeFields json={json} entry={entry} />}
        {json.length > 2 && (
          <Button icon="trash" onClick={() => editJson((latest) => latest.toSpliced(index, 1))}>
            Leave this model out
          </Button>
        )}
      </Fold>
    </section>
  );
}
