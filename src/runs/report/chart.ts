/** A metric against the step, as SVG: a line for each setting, in the band of its seeds. */
import { valueAxis, wholeAxis } from '../../base/axes.ts';
import { bandOutline, linePath, surveyOf, trend } from '../../base/curves.ts';
import type { Band } from '../../base/metric-log.ts';
import { bandOf, type Setting } from './compare.ts';
import { markup, type Html } from './html.ts';

const [WIDTH, HEIGHT] = [320, 190];
const PLOT = { left: 46, right: WIDTH - 14, top: 8, bottom: HEIGHT - 22 };
/** Up to this many points, each gets a dot. */
const FEW_POINTS = 12;
/** A longer curve of training is drawn as its moving mean, over a fiftieth of the run either way. */
const MOST_UNSMOOTHED = 100;

const COLOURS = 7;
const DASHES = ['none', '6 3', '2 2', '8 2 2 2'];

/** Past the first few, dashes tell lines apart too. */
function styled(index: number, shapes: Html): Html {
  const dash = DASHES[Math.floor(index / 4) % DASHES.length];
  return markup`<g class="series-${index % COLOURS}" stroke-dasharray="${dash}">${shapes}</g>`;
}

export function swatch(index: number): Html {
  return markup`<svg class="swatch" viewBox="0 0 20 8" aria-hidden="true">${styled(index, markup`<path class="line" d="M0 4h20"/>`)}</svg>`;
}

function smoothed({ x, y, band }: Band, reach: number): Band {
  const along = (values: ArrayLike<number>): ArrayLike<number> => trend({ x, y: values }, reach).y;
  return { ...trend({ x, y }, reach), band: band && { low: along(band.low), high: along(band.high) } };
}

/** Undefined if no run measured it. */
export function chart(settings: readonly Setting[], metric: string): Html | undefined {
  const whole = settings.map((setting) => bandOf(setting, metric));
  const last = Math.max(...whole.map(({ x }) => x[x.length - 1] ?? 0));
  const isLong = !metric.startsWith('eval_') && whole.some(({ x }) => x.length > MOST_UNSMOOTHED);
  const reach = isLong ? Math.round(last / 50) : 0;
  const lines = whole.map((line) => smoothed(line, reach));
  const extremes = lines
    .flatMap(({ y, band }) => [surveyOf(band?.low ?? y).lowest, surveyOf(band?.high ?? y).highest])
    .filter(Number.isFinite);
  if (extremes.length === 0) return undefined;

  const [across, up] = [wholeAxis(0, last), valueAxis(extremes)];
  const scale =
    ([first, end]: readonly number[], from: number, to: number) =>
    (value: number): number =>
      Number((from + ((value - first) / (end - first)) * (to - from)).toFixed(1));
  const scales = { x: scale(across.domain, PLOT.left, PLOT.right), y: scale(up.domain, PLOT.bottom, PLOT.top) };
  const dots = ({ x, y }: Band): Html[] =>
    Array.from(x.length <= FEW_POINTS ? x : []).flatMap((step, i) =>
      Number.isFinite(y[i]) ? markup`<circle cx="${scales.x(step)}" cy="${scales.y(y[i])}" r="2.2"/>` : [],
    );
  return markup`<figure>
<figcaption>${metric}${isLong && markup` <small>mean over ±${reach} steps</small>`}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${metric} against the step">
${up.ticks.map((tick) => markup`<path class="grid" d="M${PLOT.left} ${scales.y(tick)}H${PLOT.right}"/><text x="${PLOT.left - 6}" y="${scales.y(tick) + 3}" text-anchor="end">${tick}</text>`)}
${across.ticks.map((tick) => markup`<text x="${scales.x(tick)}" y="${HEIGHT - 6}" text-anchor="middle">${tick}</text>`)}
${lines.map((line, i) => line.band && styled(i, markup`<path class="band" d="${linePath(bandOutline(line), scales)}"/>`))}
${lines.map((line, i) => styled(i, markup`<path class="line" d="${linePath(line, scales)}"/>${dots(line)}`))}
</svg>
</figure>`;
}
