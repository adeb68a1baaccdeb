/** The Train form of Verifiable RL: a table, its label, its slots and the cost of an error. */
import { useCallback, useState, type ReactElement } from 'react';
import { STARTER } from '../../../base/starters.ts';
import { sum } from '../../../base/statistics.ts';
import type { TrainConfig } from '../../../methods/registry.ts';
import { Button, FileButton } from '../../controls/Button.tsx';
import { Choice } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { HubFold } from '../../data/HubFields.tsx';
import { counted, formatCost, formatCount, formatPercent } from '../../format.ts';
import { glimpseOf } from '../../incoming/glimpse.ts';
import { isSlotsFile } from './dialogs.ts';
import { setValues } from '../../state/draft.ts';
import { useLibrary } from '../../state/library.ts';
import { reportCrash } from '../../state/studio.ts';
import { useLoaded, type Loaded } from '../../state/use-loaded.ts';
import { NumberGrid } from '../../train/KeyFields.tsx';
import { YamlFold } from '../../train/YamlFold.tsx';
import type { ConfigProps } from '../panel.ts';
import { SlotsDialog } from './SlotsDialog.tsx';
import { chooseTable, receiveTables, strayText } from './receive.ts';
import { tableWorker, type TableChoice, type TableView } from './worker/connect.ts';
import './verifiable-rl.css';

type Option = readonly [value: string, text: string];

const FLAGS = { id: 'looks like an id', leak: 'gives the label away', constant: 'never changes' };

function TablePicker({ config, rows }: { readonly config: TrainConfig; readonly rows?: number }): ReactElement {
  const tables = useLibrary((state) => state.tables);
  const { dataset_name: name, eval_dataset_name: heldOut, vrl_held_out_share: share } = config;
  const stored = (chosen: string | null): Option[] =>
    [...new Set([...tables.map((table) => table.name), chosen ?? STARTER])]
      .filter((each) => each !== STARTER)
      .map((each) => [each, each]);
  const add = async (files: File[]): Promise<void> => {
    const glimpses = await Promise.all(files.map(glimpseOf));
    const slots = files.filter((_, index) => isSlotsFile(glimpses[index]));
    await receiveTables(
      files.filter((file) => !slots.includes(file)),
      slots,
    );
  };
  const others = stored(heldOut).filter(([each]) => each !== name || each === heldOut);
  return (
    <div className="form-section">
      <Choice
        label="Table"
        hint={rows === undefined ? undefined : counted(rows, 'row')}
        value={name}
        options={[[STARTER, 'Generated cases · a synthetic clinic'], ...stored(name)]}
        onChange={chooseTable}
      />
      <FileButton
        picks={['.csv', '.tsv', '.parquet', '.jsonl', '.gz', '.json']}
        onPick={(files) => void add(files).catch(reportCrash)}
      >
        Add a table
      </FileButton>
      {others.length > 0 && (
        <Choice
          label="Held-out rows"
          value={heldOut ?? ''}
          options={[['', `${formatPercent(share)} of the table`], ...others]}
          onChange={(chosen) => setValues({ eval_dataset_name: chosen || null })}
        />
      )}
    </div>
  );
}

function LabelPicker({ view, hasOwnSlots }: { readonly view: TableView; readonly hasOwnSlots: boolean }): ReactElement {
  const { columns, label, positive, slots } = view;
  const unchosen: Option[] = [['', 'Choose']];
  const labels = columns
    .filter(({ name, distinct }) => distinct > 1 || name === label)
    .map(({ name }): Option => [name, name]);
  const values = (columns.find(({ name }) => name === label)?.values ?? []).map(({ value, count }): Option => [
    value,
    `${value} · ${formatCount(count)}`,
  ]);
  if (positive !== undefined && !values.some(([value]) => value === positive)) values.push([positive, positive]);
  const choose = (name: string): void => {
    const rest = slots
      .map((slot) => ({ ...slot, columns: slot.columns.filter((column) => column !== name) }))
      .filter((slot) => slot.columns.length > 0);
    setValues({ vrl_label: name, vrl_positive: null, ...(hasOwnSlots && { vrl_slots: rest }) });
  };
  return (
    <div className="field-grid">
      <Choice
        label="Label"
        value={label ?? ''}
        options={label === undefined ? [...unchosen, ...labels] : labels}
        onChange={choose}
      />
      <Choice
        label="Positive value"
        value={positive ?? ''}
        options={positive === undefined ? [...unchosen, ...values] : values}
        onChange={(value) => setValues({ vrl_positive: value })}
      />
    </div>
  );
}

function Slots({ view, name }: { readonly view: TableView; readonly name: string }): ReactElement {
  const [editing, setEditing] = useState(false);
  const { slots, columns } = view;
  const used = new Set(slots.flatMap((slot) => slot.columns));
  const flagged = columns.flatMap(({ name: column, flag }) =>
    flag ? `${column} ${FLAGS[flag.kind]}, and is ${used.has(column) ? 'in a slot all the same' : 'left out'}.` : [],
  );
  return (
    <section className="form-section" aria-label="Slots">
      <h2>Slots</h2>
      <p className="hint">
        {counted(slots.length, 'slot')}, at a cost of {formatCost(sum(slots.map(({ cost }) => cost)))} in all. A slot's
        columns are revealed together.
      </p>
      {view.strays.length > 0 && <Notice tone="warning">{strayText(name, view.strays)}</Notice>}
      {flagged.length > 0 && <Notice tone="warning">{flagged.join('\n')}</Notice>}
      <Button icon="edit" onClick={() => setEditing(true)}>
        Group and price the columns
      </Button>
      {editing && <SlotsDialog view={view} name={name} onClose={() => setEditing(false)} />}
    </section>
  );
}

function useView({ dataset_name, vrl_label, vrl_positive, vrl_slots }: TableChoice): Loaded<TableView> {
  const tables = useLibrary((state) => state.tables);
  // As text, so that typing in another box does not read the table again.
  const wanted = JSON.stringify({ dataset_name, vrl_label, vrl_positive, vrl_slots });
  return useLoaded(
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the tables only say when to look again.
    useCallback(() => tableWorker().call((api) => api.viewTable(JSON.parse(wanted) as TableChoice)), [wanted, tables]),
  );
}

export function TableForm({ config }: ConfigProps): ReactElement {
  const { value: view, error } = useView(config);
  return (
    <>
      <TablePicker config={config} rows={view?.rows} />
      {error && <Notice tone="error">{error}</Notice>}
      {view && <LabelPicker view={view} hasOwnSlots={config.vrl_slots !== null || config.dataset_name === STARTER} />}
      {view && <Slots view={view} name={config.dataset_name} />}
      <section className="form-section" aria-label="Cost of an error">
        <h2>Cost of an error</h2>
        <NumberGrid
          specs={[
            ['vrl_false_positive_cost', 'False positive', "vrl_false_positive_cost: in the slots' unit of cost."],
            ['vrl_false_negative_cost', 'False negative', "vrl_false_negative_cost: in the slots' unit of cost."],
          ]}
        />
        <p className="hint">In the same unit as the slots. With both blank, it aims for the best F0.5.</p>
      </section>
      <NumberGrid
        specs={[
          ['max_steps', 'Steps', 'max_steps: updates of both networks. −1 leaves it to vrl_n_iterations.'],
          ['seed', 'Seed', 'seed: for the split, the weights and every random draw.'],
        ]}
      />
      <div>
        <YamlFold />
        <HubFold />
      </div>
    </>
  );
}
