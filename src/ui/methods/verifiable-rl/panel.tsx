import { lazy, Suspense, type ReactElement } from 'react';
import { fileNameOf } from '../../../base/bytes.ts';
import { Button } from '../../controls/Button.tsx';
import { LoadGuard } from '../../controls/Notice.tsx';
import { formatCost, formatFixed, formatPercent, twoDecimals } from '../../format.ts';
import type { Figure, MethodPanel } from '../panel.ts';
import { isSlotsFile, openTableModel, useTableDialogs } from './dialogs.ts';

const PurposeDialog = lazy(async () => ({ default: (await import('./PurposeDialog.tsx')).PurposeDialog }));
const UseDialog = lazy(async () => ({ default: (await import('./UseDialog.tsx')).UseDialog }));

function Dialogs(): ReactElement {
  const { question, inUse } = useTableDialogs();
  return (
    <LoadGuard what="The table's dialog">
      <Suspense>
        {inUse && <UseDialog key={inUse.turn} inUse={inUse} />}
        {question && <PurposeDialog {...question} />}
      </Suspense>
    </LoadGuard>
  );
}

function UseButton({ model, look }: { readonly model: string; readonly look?: 'quiet' }): ReactElement {
  return (
    <Button
      look={look ?? 'primary'}
      icon="chat"
      title="Answer its questions about one case, or score a file"
      onClick={() => openTableModel(model)}
    >
      Use the model
    </Button>
  );
}

const FIGURES: readonly Figure[] = [
  ['eval_f05', 'F0.5', 'higher', formatFixed, 'Precision and recall together, with more weight on precision.'],
  ['eval_precision', 'Precision', 'higher', formatPercent, 'Positive calls that were right.'],
  ['eval_recall', 'Recall', 'higher', formatPercent, 'Positive rows that were found.'],
  ['eval_mean_cost', 'Cost a row', 'lower', formatCost, 'Of the slots that it revealed.'],
  ['eval_mean_slots', 'Slots a row', 'lower', twoDecimals, 'Revealed before it stopped.'],
  ['eval_ece', 'ECE', 'lower', formatFixed, 'The gap between its probabilities and what happened.'],
];

export const verifiableRlPanel: MethodPanel = {
  summary: 'A classifier for your table that learns which test to order next, and when to stop.',
  hasEstimate: false,
  hasLoopCharts: false,
  hasRollouts: false,
  canMove: false,

  Form: lazy(async () => ({ default: (await import('./TableForm.tsx')).TableForm })),

  figures: () => FIGURES,
  Charts: lazy(async () => ({ default: (await import('./Charts.tsx')).VerifiableRlCharts })),
  metrics: {
    eval_f05: ['Held-out F0.5', 'Precision and recall, with more weight on precision. Up is better.'],
    eval_mean_cost: ['Held-out cost', 'Of the slots that a row revealed. Lower is better.'],
  },
  hints: { warmUp: "The classifier's epochs before RL. It rises as the curriculum hides slots." },
  trains: 'Policy and classifier',
  compared: ['eval_f05', 'eval_mean_cost'],

  UseButton,
  formats: {
    networks: {
      title: 'Both networks',
      text: "Safetensors under think-reason-learn's names, with meta.json and the table's encoding.",
    },
  },

  file: {
    what: 'slots file',
    claims: isSlotsFile,
  },
  takesData: async (data, slots) => (await import('./receive.ts')).receiveIfTables(data, slots),
  takesFolder(folder) {
    const isOwn = folder.files.has('meta.json') && !folder.files.has('config.json');
    if (isOwn) openTableModel(folder);
    return isOwn;
  },
  tablesOf: (config) => [config.dataset_name, config.eval_dataset_name ?? []].flat().map(fileNameOf),
  Dialogs,
};
