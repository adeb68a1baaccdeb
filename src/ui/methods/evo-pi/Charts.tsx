import { useState, type ReactElement } from 'react';
import { usesPrinciples } from '../../../methods/evo-pi/config.ts';
import { StepChart, type StepSeries } from '../../charts/StepChart.tsx';
import { BASELINE, IDEAL, lineStyle, NOW } from '../../charts/style.ts';
import type { RunRecord } from '../../state/run-record.ts';
import type { PanelProps } from '../panel.ts';
import { heldOutChart, lineOf, stepsOf } from '../series.ts';
import { BankCard } from './BankCard.tsx';
import { JudgeCard } from './JudgeCard.tsx';
import { principlesOf, roundEnds, versionsOf, type Version } from './banks.ts';
import './evo-pi.css';

const BY_MODALITY = 'eval_accuracy/';

/** A line for each principle that the bank has ever had, under its latest words. */
function adherence(run: RunRecord, modality: string, versions: readonly Version[]): StepSeries[] {
  const words = new Map(versions.flatMap(({ bank }) => bank.principles.map(({ id, text }) => [id, text] as const)));
  return [...words].map(([id, text]) => lineOf(run, `principles/${modality}/${id}`, `${id} ${text}`));
}

export function EvoPiCharts(props: PanelProps): ReactElement {
  const { run, at } = props;
  const [chosen, choose] = useState<string>();
  const modalities = principlesOf(run.rounds.at(-1))?.banks.map(({ modality }) => modality) ?? [];
  const modality = chosen ?? modalities.at(0);
  const versions = modality ? versionsOf(run.rounds, modality) : [];
  const marks = roundEnds(run.rounds);
  const scored = [...run.metrics.keys()].filter((name) => name.startsWith(BY_MODALITY));
  return (
    <>
      <StepChart
        {...heldOutChart(props)}
        title="Held-out accuracy"
        hint="If the model reads the images, shuffling them costs accuracy."
        series={[
          { ...lineOf(run, 'eval_accuracy', 'held out'), ...NOW },
          { ...lineOf(run, 'eval_shuffled_images/accuracy', 'images shuffled'), ...BASELINE },
          { ...lineOf(run, 'eval_question_only_accuracy', 'question only'), ...IDEAL },
        ]}
        marks={marks}
        share
      />
      <StepChart
        {...heldOutChart(props)}
        title="Accuracy by modality"
        hint="Held out. Upright lines mark the end of a round."
        series={scored.map((name, index) => ({
          ...lineOf(run, name, name.slice(BY_MODALITY.length)),
          ...lineStyle(index),
        }))}
        marks={marks}
        share
      />
      {usesPrinciples(run.info.config) && modality && (
        <>
          <BankCard key={modality} run={run} versions={versions} modalities={modalities} onChoose={choose} />
          <StepChart
            {...stepsOf(run)}
            title="Adherence"
            hint={`The judge's mean score for each principle of ${modality}. Upright lines mark the end of a round.`}
            series={adherence(run, modality, versions)}
            marks={marks}
            at={at}
            share
            wide
          />
          <JudgeCard run={run} />
        </>
      )}
    </>
  );
}
