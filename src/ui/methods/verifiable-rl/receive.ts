/** Dropped files that may be tables to predict from, and the slots files that go with them. */
import { fileNameOf } from '../../../base/bytes.ts';
import { InputError } from '../../../base/errors.ts';
import { STARTER } from '../../../base/starters.ts';
import { VERIFIABLE_RL } from '../../../methods/verifiable-rl/studio/config.ts';
import type { TableDetail } from '../../../methods/verifiable-rl/studio/training.ts';
import type { TableSlot } from '../../../methods/verifiable-rl/types.ts';
import { choosePreset, formConfig, setValues } from '../../state/draft.ts';
import { askToKeepStorage, refreshLibrary } from '../../state/library.ts';
import { useRun } from '../../state/run.ts';
import { useRuns } from '../../state/runs.ts';
import { goTo } from '../../state/screen.ts';
import { openTableModel, useTableDialogs, type Purpose } from './dialogs.ts';
import { tableWorker, type TableSniff } from './worker/connect.ts';

const DELIMITED = /\.[ct]sv(\.gz)?$/i;
const MOST_NAMED = 5;
const HELD_OUT = /(^|[\W_])(test|eval|val|valid|validation|dev|held.?out)([\W_]|$)/i;

/** Nothing that was said about another table stays. */
export function chooseTable(name: string): void {
  setValues({ dataset_name: name, eval_dataset_name: null, vrl_label: null, vrl_positive: null, vrl_slots: null });
}

export function strayText(table: string, strays: readonly string[]): string {
  const named = strays.slice(0, MOST_NAMED).join(', ') + (strays.length > MOST_NAMED ? ', …' : '');
  return `These slots are not for ${table}, which has no ${strays.length > 1 ? 'columns' : 'column'} ${named}.`;
}

/** A table that is not here yet is checked when it comes. */
async function checkSlots(file: File, slots: TableSlot[], table: string): Promise<void> {
  const choice = { dataset_name: table, vrl_slots: slots, vrl_label: null, vrl_positive: null };
  const { strays = [] } =
    (await tableWorker()
      .call((api) => api.viewTable(choice))
      .catch(() => undefined)) ?? {};
  if (strays.length > 0)
    throw new InputError(`${file.name}: ${strayText(table, strays)} Drop them with their own table.`);
}

/** The form changes only once every file has been read and checked. */
export async function receiveTables(tables: readonly File[], slotFiles: readonly File[]): Promise<void> {
  const ordered = tables.toSorted((a, b) => +HELD_OUT.test(a.name) - +HELD_OUT.test(b.name));
  const stem = ordered.at(0)?.name.replace(/\.\w+(\.gz)?$/, '');
  const slotFile = slotFiles.find(({ name }) => name.replace(/[\W_]*slots\.json$/i, '') === stem) ?? slotFiles.at(0);
  const slots = slotFile && (await tableWorker().call((api) => api.readSlots(slotFile)));
  const names: string[] = [];
  try {
    for (const file of ordered) names.push(await tableWorker().call((api) => api.addTable(file)));
  } finally {
    await refreshLibrary();
  }
  askToKeepStorage();

  const config = await formConfig();
  const isOwn = config?.method === VERIFIABLE_RL;
  if (slots) await checkSlots(slotFile, slots, names.at(0) ?? (isOwn ? config.dataset_name : STARTER));
  if (!isOwn) choosePreset(VERIFIABLE_RL);
  // A config that names these files says all that there is to say about them.
  const named = isOwn ? [config.dataset_name, config.eval_dataset_name] : [];
  if (names.some((name) => !named.some((path) => path && fileNameOf(path) === name))) {
    chooseTable(names[0]);
    if (names.length === 2 && HELD_OUT.test(names[1])) setValues({ eval_dataset_name: names[1] });
  }
  if (slots) setValues({ vrl_slots: slots });
  goTo('train');
}

/** The latest checkpoint of the run in view, if it reads no column but these. */
function modelFor({ columns }: TableSniff): string | undefined {
  const { run } = useRun.getState();
  const detail =
    run?.info.config.method === VERIFIABLE_RL ? (run.heldOut.at(-1)?.detail as TableDetail | undefined) : undefined;
  const fits = detail?.summary.slots.every((slot) => slot.columns.every((column) => columns.includes(column)));
  return fits
    ? useRuns
        .getState()
        .runs?.find(({ id }) => id === run?.id)
        ?.checkpoints.at(-1)?.model
    : undefined;
}

function ask(files: readonly File[], purposes: readonly Purpose[]): Promise<Purpose | undefined> {
  useTableDialogs.getState().question?.answer(undefined);
  return new Promise((resolve) => {
    const answer = (purpose: Purpose | undefined): void => {
      useTableDialogs.setState({ question: undefined });
      resolve(purpose);
    };
    useTableDialogs.setState({ question: { names: files.map(({ name }) => name), purposes, answer } });
  });
}

/** False if the files are questions and answers, which are not taken here. */
export async function receiveIfTables(files: readonly File[], slotFiles: readonly File[]): Promise<boolean> {
  let purpose: Purpose | undefined = 'table';
  if (slotFiles.length === 0) {
    const { inUse } = useTableDialogs.getState();
    if (inUse) {
      openTableModel(inUse.model, files[0]);
      return true;
    }
    const wantsTable = (await formConfig())?.method === VERIFIABLE_RL;
    if (!wantsTable && !files.every(({ name }) => DELIMITED.test(name))) return false;
    const sniff = await tableWorker().call((api) => api.sniffTable(files[0]));
    const model = files.length === 1 ? modelFor(sniff) : undefined;
    if (!model && !sniff.isTable && (sniff.isQuestions || !wantsTable)) return false;
    const kinds: Purpose[] = sniff.isQuestions ? ['questions', 'table'] : ['table', 'questions'];
    purpose = await ask(files, model ? ['score', ...kinds] : kinds);
    if (model && purpose === 'score') openTableModel(model, files[0]);
  }
  if (purpose === 'table') await receiveTables(files, slotFiles);
  return purpose !== 'questions';
}
