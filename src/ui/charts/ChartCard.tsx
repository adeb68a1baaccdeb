/** The frame of every chart: its title, hint, legend and downloads. */
import { createContext, use, useEffect, useId, useState, type ReactElement, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { csvText, type CsvTable } from '../../base/csv.ts';
import { Notice } from '../controls/Notice.tsx';
import { download } from '../download.ts';
import type { LegendItem } from './style.ts';
import { svgFile } from './svg-file.ts';

/** By chart. Newer content takes the older one's place in the line, so a slow machine skips frames and starves none. */
const waiting = new Map<string, () => void>();
let scheduled = false;

function scheduleTurn(): void {
  if (scheduled || waiting.size === 0) return;
  scheduled = true;
  setTimeout(() => {
    scheduled = false;
    for (const [id, draw] of [...waiting].slice(0, 1)) {
      waiting.delete(id);
      flushSync(draw);
    }
    scheduleTurn();
  });
}

/**
 * Draws each chart in a task of its own, so that clicks and keys get in between. React cannot slice this work itself:
 * recharts does most of it in layout effects.
 */
function InTurn({ children }: { readonly children: ReactNode }): ReactNode {
  const id = useId();
  const [shown, setShown] = useState<ReactNode>(null);
  useEffect(() => {
    waiting.set(id, () => setShown(children));
    scheduleTurn();
  }, [id, children]);
  return shown;
}

/** What the charts inside it are of, such as a run. It goes into their files and those files' names. */
export const ChartSubject = createContext<string | undefined>(undefined);

/** Whether a chart with nothing to draw is left out, rather than saying why. */
export const LeavesOutEmpty = createContext(false);

/** What every kind of chart takes. */
export interface CardProps {
  readonly title: string;
  /** How to read it, in one line. */
  readonly hint: string;
  /** What is wrong with what it shows. */
  readonly warning?: string;
  /** Shown in place of the chart: why there is nothing to draw. */
  readonly absent?: string;
  /** Takes a whole row. */
  readonly wide?: boolean;
  /** Buttons of its own, beside the downloads. */
  readonly actions?: ReactNode;
  /** Under the hint. */
  readonly controls?: ReactNode;
}

interface ChartCardProps extends CardProps {
  /** For a card with a layout of its own. */
  readonly className?: string;
  readonly legend?: readonly LegendItem[];
  /** All of the data, however little of it is drawn. Called only for a download. */
  readonly table: () => CsvTable;
  /** For the SVG file: what the page says elsewhere. */
  readonly fileNote?: string;
  /** Draws in SVG. Whatever has `data-page-only` is left out of the file. */
  readonly children: ReactNode;
}

const LONGEST_NAME_PART = 30;

export function Swatch({ colour, dash, isBar }: Omit<LegendItem, 'label'>): ReactElement {
  return (
    <svg className="swatch" width={isBar ? 8 : 14} height={8} aria-hidden="true">
      <path d="M0 4h14" stroke={colour} strokeDasharray={isBar ? undefined : dash} strokeWidth={isBar ? 8 : 2} />
    </svg>
  );
}

function fileStem(parts: readonly string[]): string {
  const short = parts.map((part) => [...part.toLowerCase()].slice(0, LONGEST_NAME_PART).join(''));
  return (short.join(' ').match(/[\p{L}\p{N}]+/gu) ?? ['chart']).join('-');
}

export function ChartCard(props: ChartCardProps): ReactElement | null {
  const { title, hint, warning, legend = [], absent, wide, actions, controls, table, fileNote, children } = props;
  const titleId = useId();
  const [plot, setPlot] = useState<HTMLElement | null>(null);
  const subject = use(ChartSubject);
  if (use(LeavesOutEmpty) && absent) return null;

  function save(format: 'SVG' | 'CSV'): void {
    if (!plot) return;
    const notes = [subject, hint, fileNote, warning].filter((note) => note !== undefined);
    const blob =
      format === 'SVG'
        ? new Blob([svgFile(plot, { title, notes, legend })], { type: 'image/svg+xml' })
        : new Blob([csvText(table())], { type: 'text/csv' });
    download(`${fileStem([subject ?? '', title])}.${format.toLowerCase()}`, blob);
  }

  return (
    <figure
      className={['chart-card', wide && 'chart-card-wide', props.className].filter(Boolean).join(' ')}
      aria-labelledby={titleId}
    >
      <figcaption>
        <div className="chart-title">
          <h3 id={titleId}>{title}</h3>
          {!absent &&
            (['SVG', 'CSV'] as const).map((format) => (
              <button
                key={format}
                type="button"
                className="chart-download"
                aria-label={`Download ${format}`}
                aria-describedby={titleId}
                title={format === 'SVG' ? 'Download the picture' : 'Download every point'}
                onClick={() => save(format)}
              >
                {format}
              </button>
            ))}
          {actions}
        </div>
        <p className="hint">{hint}</p>
        {controls}
        {warning && <Notice tone="warning">{warning}</Notice>}
      </figcaption>
      {absent ? (
        <p className="well chart-absent">{absent}</p>
      ) : (
        <div className="column chart-plot" ref={setPlot}>
          <InTurn>{children}</InTurn>
        </div>
      )}
      <ul className="wrap chart-legend">
        {(absent ? [] : legend).map((item, index) => (
          <li key={index} className="row">
            <Swatch {...item} />
            <span className="ellipsis" title={item.label}>
              {item.label}
            </span>{' '}
            {item.value && <strong>{item.value}</strong>}
          </li>
        ))}
      </ul>
    </figure>
  );
}
