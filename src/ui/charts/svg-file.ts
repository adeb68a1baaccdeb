/** A chart on the page as an SVG file that stands alone: no CSS, no variables, and a background of its own. */
import type { LegendItem } from './style.ts';

interface Caption {
  readonly title: string;
  /** Paragraphs under the title. */
  readonly notes: readonly string[];
  readonly legend: readonly LegendItem[];
}

const SVG = 'http://www.w3.org/2000/svg';
const FONT = 'Helvetica, Arial, sans-serif';
const PADDING = 12;
const LINE_HEIGHT = 15;
const SWATCH_WIDTH = 20;
/** A card is small, and a file is opened to be looked at. */
const ZOOM = 2;
/** A viewer's font may be wider than the one that measured the text. */
const FONT_SLACK = 1.15;
const PAGE_ONLY_ATTRIBUTE = /^(class|style|tabindex|role|name|aria-.*|data-.*)$/;
/** XML has no way to write these, and a model may. */
const NOT_IN_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function add(parent: Element, tag: string, attributes: Record<string, string | number>, text?: string): Element {
  const element = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  if (text !== undefined) element.textContent = text;
  return element;
}

/** Breaks between words where it can, and otherwise between characters. */
function wrapped(text: string, font: string, width: number): string[] {
  const ruler = new OffscreenCanvas(1, 1).getContext('2d')!;
  ruler.font = `${font} ${FONT}`;
  const fits = (line: string): boolean => ruler.measureText(line).width * FONT_SLACK <= width;
  const lines = [''];
  for (const piece of text.split(/(?= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines[lines.length - 1] + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece.trimStart());
  }
  return lines;
}

/** Writes in the colours that the theme's variables have at `place`, and drops what only the page needs. */
function detach(root: Element, place: HTMLElement): void {
  const probe = place.appendChild(document.createElement('span'));
  for (const element of root.querySelectorAll('[data-page-only]')) element.remove();
  for (const element of root.querySelectorAll('*')) {
    for (const { name, value } of [...element.attributes]) {
      if (PAGE_ONLY_ATTRIBUTE.test(name)) element.removeAttribute(name);
      else if (value.startsWith('var(')) {
        probe.style.color = value;
        element.setAttribute(name, getComputedStyle(probe).color);
      }
    }
  }
  probe.remove();
}

/** Everything that is drawn in SVG inside `plot`, between its title and its legend. */
export function svgFile(plot: HTMLElement, { title, notes, legend }: Caption): string {
  const box = plot.getBoundingClientRect();
  const width = Math.ceil(box.width);
  const root = document.createElementNS(SVG, 'svg');
  add(root, 'title', {}, title);
  const background = add(root, 'rect', { width, fill: 'var(--surface)' });

  let y = PADDING - 4;
  const write = (text: string, x: number, isTitle = false): void => {
    const look = isTitle ? { 'font-size': 13, 'font-weight': 'bold', fill: 'var(--text)' } : undefined;
    for (const line of wrapped(text, isTitle ? 'bold 13px' : '11px', width - x - PADDING)) {
      add(root, 'text', { x, y: (y += LINE_HEIGHT), fill: 'var(--text-soft)', ...look }, line);
    }
  };
  write(title, PADDING, true);
  for (const note of notes) write(note, PADDING);

  y += PADDING;
  for (const drawing of plot.querySelectorAll('svg:not(svg svg, [data-page-only] svg)')) {
    const { left, top } = drawing.getBoundingClientRect();
    const group = add(root, 'g', { transform: `translate(${left - box.left} ${y + top - box.top})` });
    for (const part of drawing.children) group.append(part.cloneNode(true));
  }
  y += Math.ceil(box.height);

  for (const { label, value, colour, dash, isBar } of legend) {
    const stroke = { stroke: colour, 'stroke-width': isBar ? 8 : 2, 'stroke-dasharray': (!isBar && dash) || 'none' };
    add(root, 'path', { d: `M${PADDING} ${y + LINE_HEIGHT - 4}h14`, ...stroke });
    write(value ? `${label}: ${value}` : label, PADDING + SWATCH_WIDTH);
  }

  const height = y + PADDING;
  background.setAttribute('height', String(height));
  detach(root, plot);
  const frame = { viewBox: `0 0 ${width} ${height}`, width: width * ZOOM, height: height * ZOOM };
  for (const [name, value] of Object.entries({ ...frame, 'font-family': FONT, 'font-size': 11, role: 'img' })) {
    root.setAttribute(name, String(value));
  }
  const markup = new XMLSerializer().serializeToString(root).replace(NOT_IN_XML, '\ufffd');
  return `<?xml version="1.0" encoding="UTF-8"?>\n${markup}\n`;
}
