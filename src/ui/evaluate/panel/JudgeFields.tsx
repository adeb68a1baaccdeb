import type { ReactElement } from 'react';
import { isMapping } from '../../../config/fields.ts';
import { isPlaceholder, withKeys, type EvalJson } from '../../../eval/eval-json.ts';
import { Field } from '../../controls/Field.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { KeyBox } from '../../judge/KeyBox.tsx';
import { ModelChooser } from '../../models/ModelChooser.tsx';
import { editJson, textOf } from '../form.ts';

const JUDGED = 'llm_confidence_verifier';
const MARKERS = {
  matching: 'Matching the golds',
  local: 'A judge in this browser',
  endpoint: 'A judge at an OpenAI-compatible endpoint',
  nobody: 'Nobody: outputs only',
};
type Marker = keyof typeof MARKERS;

/** Who says whether an answer is right. */
export function JudgeFields({ json, entry }: { readonly json: EvalJson; readonly entry: number }): ReactElement {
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
    <Field label={label}>
      {(attributes) => (
        <input
          {...attributes}
          spellCheck={false}
          placeholder={placeholder}
          value={value}
          onChange={({ target }) => set({}, { [key]: target.value })}
        />
      )}
    </Field>
  );

  return (
    <>
      <Field label="Answers are marked by">
        {(attributes) => (
          <select {...attributes} value={marker} onChange={({ target }) => choose(target.value as Marker)}>
            {Object.entries(MARKERS).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
        )}
      </Field>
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
        The cases, their golds and the answers will be sent to <code>{address}</code>.
      </Notice>
      <KeyBox address={address} />
    </section>
  ));
}
