import type { ReactElement } from 'react';
import { Flag, KeyChoice, KeyText, NumberGrid } from '../../train/KeyFields.tsx';

export function RlprFields(): ReactElement {
  return (
    <>
      <KeyChoice
        name="rlpr_format_mode"
        label="Reply format"
        options={{ R1: 'Think tags, then answer tags', R1_nothink: 'Answer tags only' }}
      />
      <KeyText
        field="rlpr_template"
        label="Prompt template"
        hint="The user's turn, with {problem} for the row's text. Blank takes the preset's."
        rows={3}
        placeholder="{problem}"
      />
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
