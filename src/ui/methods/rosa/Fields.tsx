import type { ReactElement } from 'react';
import { KeyChoice, KeyText, NumberGrid } from '../../train/KeyFields.tsx';

export function RosaFields(): ReactElement {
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
      <KeyText
        field="rosa_weights"
        label="Weights"
        hint="One for each reward, with commas between. Blank takes the preset's."
        placeholder="Not set"
      />
      <NumberGrid specs={[['entropy_coef', 'Entropy bonus', 'entropy_coef: 0 turns it off.']]} />
    </>
  );
}
