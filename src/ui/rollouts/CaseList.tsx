import { useEffect, useId, type ReactElement } from 'react';
import { mean } from '../../base/statistics.ts';
import type { CaseText } from '../../runs/folder/shown.ts';
import { caseWords } from '../data/CaseImages.tsx';
import { formatFixed } from '../format.ts';

interface CaseListProps {
  readonly cases: readonly CaseText[];
  readonly chosen: number;
  readonly onChoose: (index: number) => void;
}

function summaryOf({ answers, rollouts }: CaseText): string {
  const right = rollouts.filter(({ reading }) => reading?.answers.some(({ correct }) => correct)).length;
  return [
    `reward ${formatFixed(mean(rollouts.flatMap(({ reward }) => (Number.isFinite(reward) ? [Number(reward)] : []))), 2)}`,
    ...(answers.length > 0 && rollouts.some(({ reading }) => reading) ? [`${right} of ${rollouts.length} right`] : []),
    ...(rollouts.every(({ advantage }) => advantage === 0) ? ['flat'] : []),
  ].join(' · ');
}

/** The screen handles the arrow keys, which work with or without the focus here. */
export function CaseList({ cases, chosen, onChoose }: CaseListProps): ReactElement {
  const id = useId();
  useEffect(() => {
    document.getElementById(`${id}-${chosen}`)?.scrollIntoView({ block: 'nearest' });
  }, [id, chosen]);
  return (
    <ul className="case-list" role="listbox" aria-label="Cases" aria-activedescendant={`${id}-${chosen}`} tabIndex={0}>
      {cases.map((each, index) => (
        <li
          key={index}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === chosen}
          onClick={() => onChoose(index)}
        >
          <span className="case-problem">{caseWords(each).slice(0, 200) || `Case ${index + 1}`}</span>
          <span className="hint">{summaryOf(each)}</span>
        </li>
      ))}
    </ul>
  );
}
