import type { ReactElement } from 'react';
import { bind, isPlaceholder, type EvalJson } from '../../../eval/eval-json.ts';
import type { Unbound } from '../../../eval/types.ts';
import { Button } from '../../controls/Button.tsx';
import { Fold } from '../../controls/Fold.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { ModelChooser } from '../../models/ModelChooser.tsx';
import { editJson, textOf } from '../form.ts';
import { JudgeFields } from './JudgeFields.tsx';
import { KeyField } from './KeyField.tsx';

interface ModelEntryProps {
  readonly json: EvalJson;
  /** From 0. */
  readonly entry: number;
  readonly unbound: readonly Unbound[];
}

export function ModelEntry({ json, entry, unbound }: ModelEntryProps): ReactElement {
  const index = entry + 1;
  const name = textOf(json[index].name) || `Model ${index}`;
  const model = textOf(json[index].model);
  const own = unbound.filter((each) => each.kind !== 'dataset' && each.entry === entry);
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
      <Fold title="Sampling and judge" edited={false}>
        <KeyField json={json} index={index} name="name" label="Name" isText />
        <div className="field-grid">
          <KeyField json={json} index={index} name="n" label="Samples a row" unsaid="1" />
          <KeyField json={json} index={index} name="temperature" label="Temperature" unsaid="0" />
          <KeyField json={json} index={index} name="max_tokens" label="Most tokens" unsaid="as trained" />
          <KeyField json={json} index={index} name="seed" label="Seed" unsaid="42" />
        </div>
        <JudgeFields json={json} entry={entry} />
        {json.length > 2 && (
          <Button icon="trash" onClick={() => editJson((latest) => latest.toSpliced(index, 1))}>
            Leave this model out
          </Button>
        )}
      </Fold>
    </section>
  );
}
