/** The settings that only one method has. */
import type { ReactElement } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import { Field } from '../controls/Field.tsx';
import { Fold } from '../controls/Fold.tsx';
import { EvoPiFields } from '../methods/evo-pi/Fields.tsx';
import { setField, useDraft } from '../state/draft.ts';
import { KeyChoice } from './KeyChoice.tsx';
import { Flag, NumberGrid } from './NumberFields.tsx';

function RlprFields(): ReactElement {
  const template = useDraft(
    ({ draft, resolved }) => draft.fields.rlpr_template ?? resolved?.config.rlpr_template ?? '',
  );
  return (
    <>
      <KeyChoice
        name="rlpr_format_mode"
        label="Reply format"
        options={{ R1: 'Think tags, then answer tags', R1_nothink: 'Answer tags only' }}
      />
      <Field label="Prompt template" hint="The user's turn, with {problem} for the case. Blank takes the preset's.">
        {(attributes) => (
          <textarea
            {...attributes}
            rows={3}
            value={template}
            placeholder="{problem}"
            onChange={({ target }) => setField('rlpr_template', target.value)}
          />
        )}
      </Field>
      <KeyChoice
        name="rlpr_aggregation"
        label="Reward over the reference's tokens"
        options={{
          mean: 'Mean probability',
          geometric_mean: 'Likelihood (geometric mean)',
          product: 'Product',
          mean_log: 'Mean log-probability',
        }}
      />
      <Flag field="rlpr_debias" label="Subtract the score with no reasoning" />
      <NumberGrid specs={[['std_filter_beta', 'Filter strength', 'std_filter_beta: 0 turns the filter off.']]} />
    </>
  );
}

function RosaFields(): ReactElement {
  const weights = useDraft(
    ({ draft, resolved }) => draft.fields.rosa_weights ?? resolved?.config.rosa_weights?.join(', '),
  );
  return (
    <>
      <KeyChoice
        name="rosa_objective"
        label="Objective"
        options={{
          max: 'ROSA, Max',
          softmax: 'ROSA, Softmax',
          mean: 'Plain policy gradient (Mean)',
          multiplicative_diversity: 'Baseline: reward × diversity',
          additive_diversity: 'Baseline: reward + diversity',
          ensemble_min: 'Baseline: the least reward',
          mean_minus_std: 'Baseline: mean less deviation',
        }}
      />
      <Field label="Weights" hint="One for each reward, with commas between. Blank takes the preset's.">
        {(attributes) => (
          <input
            {...attributes}
            title="rosa_weights"
            autoComplete="off"
            value={weights ?? ''}
            placeholder="Not set"
            onChange={({ target }) => setField('rosa_weights', target.value)}
          />
        )}
      </Field>
      <NumberGrid specs={[['entropy_coef', 'Entropy bonus', 'entropy_coef: 0 turns it off.']]} />
    </>
  );
}

const FOLDS: Partial<Record<TrainConfig['method'], { title: string; keys: RegExp; Fields: () => ReactElement }>> = {
  rlpr: { title: 'RLPR', keys: /^(rlpr_|std_filter_beta)/, Fields: RlprFields },
  rosa: { title: 'ROSA', keys: /^(rosa_|entropy_coef)/, Fields: RosaFields },
  'evo-pi': { title: 'Evo-PI', keys: /^evo_/, Fields: EvoPiFields },
};

export function MethodFold(): ReactElement | null {
  const fold = useDraft(({ resolved }) => resolved && FOLDS[resolved.config.method]);
  const edited = useDraft(({ draft }) =>
    Object.entries({ ...draft.values, ...draft.fields }).some(([key, value]) => value && fold?.keys.test(key)),
  );
  if (!fold) return null;
  return (
    <Fold title={fold.title} edited={edited}>
      <fold.Fields />
    </Fold>
  );
}
