import { useId, useState, type ReactElement } from 'react';
import { fileNameOf } from '../../../base/bytes.ts';
import { messageOf } from '../../../base/errors.ts';
import type { ColumnProfile } from '../../../methods/verifiable-rl/types.ts';
import { Button, FileButton } from '../../controls/Button.tsx';
import { Dialog } from '../../controls/Dialog.tsx';
import { Check } from '../../controls/Fields.tsx';
import { Notice } from '../../controls/Notice.tsx';
import { Table } from '../../controls/Table.tsx';
import { downloadJson } from '../../download.ts';
import { formatCount } from '../../format.ts';
import { setValues } from '../../state/draft.ts';
import { faultOf, placed, sheetOf, slotsOf, type Sheet } from './slot-sheet.ts';
import { tableWorker, type TableView } from './worker/connect.ts';

interface SlotsDialogProps {
  readonly view: TableView;
  /** The table's. */
  readonly name: string;
  readonly onClose: () => void;
}

interface RowProps {
  readonly column: ColumnProfile;
  readonly sheet: Sheet;
  readonly listId: string;
  readonly onChange: (sheet: Sheet) => void;
}

const KINDS = { numeric: 'Numbers', category: 'Categories', text: 'Text, to be embedded' };

function Row({ column: { name, kind, missing, values, flag }, sheet, listId, onChange }: RowProps): ReactElement {
  const slot = sheet.slotOf.get(name);
  return (
    <tr>
      <th scope="row">
        <Check checked={slot !== undefined} onChange={(on) => onChange(placed(sheet, name, on ? name : undefined))}>
          {name}
        </Check>
      </th>
      <td className="hint">
        <p className="ellipsis">
          {KINDS[kind]}
          {missing > 0 && `, ${formatCount(missing)} missing`}:{' '}
          {values
            .slice(0, 4)
            .map(({ value }) => value)
            .join(', ')}
        </p>
        {flag && <p className="column-flag">{flag.reason}</p>}
      </td>
      <td>
        {slot !== undefined && (
          <input
            aria-label={`Slot of ${name}`}
            list={listId}
            value={slot}
            onChange={({ target }) => onChange(placed(sheet, name, target.value))}
          />
        )}
      </td>
      <td>
        {slot !== undefined && (
          <input
            aria-label={`Cost of the slot of ${name}`}
            inputMode="decimal"
            value={sheet.costOf.get(slot.trim()) ?? '1'}
            onChange={({ target }) =>
              onChange({ ...sheet, costOf: new Map(sheet.costOf).set(slot.trim(), target.value) })
            }
          />
        )}
      </td>
    </tr>
  );
}

export function SlotsDialog({ view, name, onClose }: SlotsDialogProps): ReactElement {
  const listId = useId();
  const [edited, setSheet] = useState<Sheet>();
  const [fileError, setFileError] = useState<string>();
  const columns = view.columns.filter((column) => column.name !== view.label);
  const whole = edited ?? sheetOf(view.slots);
  // A slots file may have been written for another table.
  const isHere = (column: string): boolean => columns.some((each) => each.name === column);
  const strays = [...whole.slotOf.keys()].filter((column) => !isHere(column));
  const sheet = { ...whole, slotOf: new Map([...whole.slotOf].filter(([column]) => isHere(column))) };
  const slots = slotsOf(sheet);
  const fault = faultOf(slots);

  const open = ([file]: File[]): void => {
    setFileError(undefined);
    tableWorker()
      .call((api) => api.readSlots(file))
      .then(
        (read) => setSheet(sheetOf(read)),
        (error: unknown) => setFileError(messageOf(error)),
      );
  };
  const saveFile = (): void => downloadJson(`${fileNameOf(name).replace(/\.\w+$/, '')}.slots.json`, slots);
  const save = (): void => {
    setValues({ vrl_slots: slots });
    onClose();
  };
  const buttons = (
    <>
      {(fileError ?? fault) && <Notice tone="error">{fileError ?? fault}</Notice>}
      <FileButton look="quiet" picks={['.json']} onPick={open}>
        Open a slots file
      </FileButton>
      <Button look="quiet" icon="download" disabled={!!fault} onClick={saveFile}>
        Download
      </Button>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" disabled={!!fault} onClick={save}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog wide title={`Slots of ${name}`} keepOpen={edited !== undefined} buttons={buttons} onClose={onClose}>
      <p className="hint">Give columns the same slot to have them revealed together. A slot's cost is paid once.</p>
      {strays.length > 0 && (
        <Notice tone="warning">Not among this table's features, and left out: {strays.join(', ')}.</Notice>
      )}
      <Table className="table slots-table" texts={['Column', 'Holds', 'Slot', "Slot's cost"]}>
        {columns.map((column) => (
          <Row key={column.name} column={column} sheet={sheet} listId={listId} onChange={setSheet} />
        ))}
      </Table>
      <datalist id={listId}>
        {slots.map((slot) => (
          <option key={slot.name} value={slot.name} />
        ))}
      </datalist>
    </Dialog>
  );
}
