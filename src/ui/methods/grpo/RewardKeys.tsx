/** The keys that tune one reward. */
import type { ReactElement } from 'react';
import { SMOLLM2_360M } from '../../../base/model-names.ts';
import type { NumberField } from '../../../workers/config/protocol.ts';
import { Choice } from '../../controls/Fields.tsx';
import { ModelChooser } from '../../models/ModelChooser.tsx';
import { setValues, useTextField } from '../../state/draft.ts';
import { KeyCode, KeyText, NumberGrid, type Spec } from '../../train/KeyFields.tsx';
import type { ConfigProps } from '../panel.ts';

const NUMBERS: readonly (readonly [field: NumberField, label: string])[] = [
  ['cosine_max_value_correct', 'Short and right'],
  ['cosine_min_value_correct', 'Long and right'],
  ['cosine_min_value_wrong', 'Short and wrong'],
  ['cosine_max_value_wrong', 'Long and wrong'],
  ['cosine_max_len', 'Long means'],
  ['repetition_n_grams', 'Length of a run'],
  ['repetition_max_penalty', 'Worst penalty'],
  ['max_completion_len', 'Reaches −1 at'],
  ['soft_punish_cache', 'Over the last'],
];

const JUDGES = {
  base: 'The base model',
  local: 'Another model, on this machine',
  endpoint: 'An OpenAI-compatible endpoint',
};

const FIRST_JUDGE: Readonly<Record<string, object>> = {
  base: { judge_model: null, judge_url: null },
  local: { judge_model: SMOLLM2_360M, judge_url: null },
  endpoint: { judge_model: 'default', judge_url: 'http://localhost:8080/v1' },
};

function JudgeKeys({ config: { judge_model: model, judge_url: url } }: ConfigProps): ReactElement {
  // As it is typed, since the resolved config lags behind.
  const chosen = useTextField('judge_model');
  const kind = url !== null ? 'endpoint' : model === null ? 'base' : 'local';
  return (
    <>
      <KeyText
        field="judge_rubric"
        label="Rubric"
        rows={3}
        placeholder="Such as: the reply is polite, and under 50 words."
      />
      <Choice
        label="Judged by"
        value={kind}
        options={JUDGES}
        onChange={(next) => setValues({ ...FIRST_JUDGE[next] })}
      />
      {kind === 'local' && (
        <ModelChooser label="Judge's model" value={chosen} onChange={(name) => setValues({ judge_model: name })} />
      )}
      {kind === 'endpoint' && (
        <>
          <KeyText field="judge_url" label="Judge's address" />
          <KeyText field="judge_model" label="Judge's model" />
        </>
      )}
    </>
  );
}

export function RewardKeys({ config, keys }: ConfigProps & { readonly keys: readonly string[] }): ReactElement {
  const { reward_regex: pattern, reward_json_schema: schema } = config;
  const specs = NUMBERS.filter(([field]) => keys.includes(field)).map(([field, label]): Spec => [
    field,
    label,
    `${field}. Blank takes the default.`,
  ]);
  return (
    <>
      {specs.length > 0 && <NumberGrid specs={specs} />}
      {keys.includes('reward_regex') && (
        <KeyCode
          field="reward_regex"
          label="Pattern"
          hint="JavaScript's syntax. A dot crosses lines."
          rows={undefined}
          resolved={pattern}
        />
      )}
      {keys.includes('reward_json_schema') && (
        <KeyCode
          field="reward_json_schema"
          label="JSON Schema"
          hint="As JSON or YAML. With none, any JSON is paid."
          rows={5}
          placeholder={'Such as\n{"type": "object",\n "required": ["name"]}'}
          resolved={schema && JSON.stringify(schema, null, 1)}
        />
      )}
      {keys.includes('judge_model') && <JudgeKeys config={config} />}
    </>
  );
}
