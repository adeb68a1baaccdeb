import { useMemo, type ReactElement, type SVGProps } from 'react';
import { ResponsiveContainer, Sankey, type SankeyLinkProps, type SankeyNodeProps } from 'recharts';
import type { Flow, FlowNode } from '../../../methods/verifiable-rl/types.ts';
import { ChartCard } from '../../charts/ChartCard.tsx';
import { lineStyle, START, TICK } from '../../charts/style.ts';
import { counted, formatPercent } from '../../format.ts';

interface FlowChartProps {
  readonly flow: Flow;
  /** The label's column. */
  readonly label: string;
}

const MOST_LETTERS = 18;
const COLOURS: Readonly<Record<FlowNode['kind'], string>> = {
  start: START.colour,
  other: START.colour,
  slot: lineStyle(2).colour,
  positive: lineStyle(1).colour,
  negative: lineStyle(0).colour,
};

function shortened(name: string): string {
  const letters = [...name];
  return letters.length > MOST_LETTERS ? `${letters.slice(0, MOST_LETTERS - 1).join('')}…` : name;
}

export function FlowChart({ flow: { nodes, links }, label }: FlowChartProps): ReactElement {
  const nameOf = ({ kind, name }: FlowNode): string =>
    kind === 'positive' || kind === 'negative' ? `${label}: ${name}` : name;
  const data = useMemo(
    () => ({
      nodes: nodes.map(({ name }) => ({ name })),
      links: links.map(({ source, target, count }) => ({ source, target, value: count })),
    }),
    [nodes, links],
  );

  function drawNode({ x, y, width, height, index }: SankeyNodeProps): ReactElement {
    const node = nodes[index];
    const share = node.count / nodes[0].count;
    return (
      <g>
        <title>{`${nameOf(node)}: ${counted(node.count, 'row')}`}</title>
        <rect x={x} y={y} width={width} height={Math.max(1, height)} fill={COLOURS[node.kind]} />
        <text {...TICK} x={x + width + 5} y={y + height / 2 + 4} fill="var(--text)">
          {shortened(nameOf(node))} <tspan fill={TICK.fill}>{share < 0.005 ? '<1%' : formatPercent(share)}</tspan>
        </text>
      </g>
    );
  }

  function drawLink(link: SankeyLinkProps): ReactElement<SVGProps<SVGPathElement>> {
    const { sourceX, sourceY, sourceControlX, targetX, targetY, targetControlX, linkWidth, index } = link;
    const { source, target, count } = links[index];
    return (
      <path
        d={`M${sourceX},${sourceY}C${sourceControlX},${sourceY} ${targetControlX},${targetY} ${targetX},${targetY}`}
        fill="none"
        stroke={COLOURS[nodes[target].kind]}
        strokeOpacity={0.25}
        strokeWidth={Math.max(1, linkWidth)}
      >
        <title>{`${nameOf(nodes[source])} to ${nameOf(nodes[target])}: ${counted(count, 'row')}`}</title>
      </path>
    );
  }

  return (
    <ChartCard
      wide
      className="flow-card"
      title="Decision paths"
      hint="Held-out rows flow from left to right, through the slots that they reveal, to the prediction."
      legend={[
        { label: 'reveals a slot', colour: COLOURS.slot, isBar: true },
        { label: 'stops: positive', colour: COLOURS.positive, isBar: true },
        { label: 'stops: negative', colour: COLOURS.negative, isBar: true },
      ]}
      table={() => ({
        columns: ['step', 'from', 'to', 'rows'],
        rows: links.map(({ source, target, count }) => [
          nodes[source].step + 1,
          nameOf(nodes[source]),
          nameOf(nodes[target]),
          count,
        ]),
      })}
    >
      <ResponsiveContainer>
        <Sankey
          data={data}
          node={drawNode}
          link={drawLink}
          nodeWidth={8}
          nodePadding={14}
          margin={{ top: 8, right: 150, bottom: 8, left: 12 }}
          accessibilityLayer={false}
        />
      </ResponsiveContainer>
    </ChartCard>
  );
}
