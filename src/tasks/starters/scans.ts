/**
 * Generated questions about toy scans. Each picture has one spot, and two of the spot's four traits decide the finding.
 * Which two depends on the modality. The findings are equally likely, so the question alone earns a quarter.
 */
import { Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';

const TRAITS = {
  shade: ['dark', 'bright'],
  size: ['small', 'large'],
  side: ['on the left', 'on the right'],
  level: ['high up', 'low down'],
} as const;

export type Trait = keyof typeof TRAITS;
export const TRAIT_NAMES = Object.keys(TRAITS) as readonly Trait[];

/** For each trait, which of its two values. */
export type Spot = Readonly<Record<Trait, number>>;

export interface ToyModality {
  readonly name: string;
  readonly telling: readonly [Trait, Trait];
  /** By twice the first telling trait's value, plus the second's. */
  readonly findings: readonly string[];
  /** The grey of healthy tissue, from 0 to 255. */
  readonly tissue: (x: number, y: number, random: Random) => number;
}

export const SCAN_SIDE = 64;
const MIDDLE = (SCAN_SIDE - 1) / 2;
const STREAM = 0x5ca;

export const TOY_MODALITIES: readonly ToyModality[] = [
  {
    name: 'toy CT',
    telling: ['shade', 'size'],
    findings: ['lacune', 'cyst', 'calcium', 'bleed'],
    tissue(x, y, random) {
      const radius = Math.hypot(x - MIDDLE, y - MIDDLE);
      return radius > 33 ? 10 : radius > 31 ? 215 : 120 + 5 * random.normal();
    },
  },
  {
    name: 'toy X-ray',
    telling: ['size', 'level'],
    findings: ['nodule', 'scar', 'mass', 'effusion'],
    tissue: (x, y, random) =>
      (Math.abs(x - MIDDLE) < 3 ? 165 : 115 + 18 * Math.sin(0.7 * y - 0.2 * Math.abs(x - MIDDLE))) +
      4 * random.normal(),
  },
  {
    name: 'toy ultrasound',
    telling: ['shade', 'side'],
    findings: ['liver cyst', 'spleen cyst', 'gallstone', 'kidney stone'],
    tissue: (x, y, random) => (Math.abs(x - MIDDLE) > 17 + y ? 10 : 135 - 0.4 * y + 16 * random.normal()),
  },
];

export function findingOf({ telling: [first, second], findings }: ToyModality, spot: Spot): string {
  return findings[2 * spot[first] + spot[second]];
}

export function questionOf({ name, findings }: ToyModality): string {
  return `Which finding does this ${name} show: ${findings.slice(0, -1).join(', ')} or ${findings.at(-1)}?`;
}

/** How a reply states one trait. */
export function observation(trait: Trait, value: number): string {
  return `The spot is ${TRAITS[trait][value]}.`;
}

function drawCase(split: GeneratedSplit, index: number): { modality: ToyModality; spot: Spot; random: Random } {
  const random = new Random(STREAM, Number(split === 'train'), index);
  const spot = Object.fromEntries(TRAIT_NAMES.map((trait) => [trait, random.integer(2)])) as Spot;
  return { modality: TOY_MODALITIES[index % TOY_MODALITIES.length], spot, random };
}

export function scanCase(split: GeneratedSplit, index: number): { row: Row; modality: ToyModality; spot: Spot } {
  const { modality, spot } = drawCase(split, index);
  const row = {
    problem: questionOf(modality),
    answers: [findingOf(modality, spot)],
    source: modality.name,
    images: [`scan:${split}:${index}`],
  };
  return { row, modality, spot };
}

function pixelsOf(split: GeneratedSplit, index: number): Uint8Array {
  const { modality, spot, random } = drawCase(split, index);
  const [across, down] = [spot.side, spot.level].map((half) => MIDDLE + (half ? 12 : -12) + 5 * (random.next() - 0.5));
  const radius = (spot.size ? 9 : 4) + 1.5 * random.next();
  const contrast = (spot.shade ? 1 : -1) * (85 + 20 * random.next());
  const pixels = Uint8ClampedArray.from({ length: SCAN_SIDE ** 2 }, (_, at) => {
    const [x, y] = [at % SCAN_SIDE, Math.floor(at / SCAN_SIDE)];
    const inside = 1 / (1 + Math.exp(1.5 * (Math.hypot(x - across, y - down) - radius)));
    return modality.tissue(x, y, random) + contrast * inside;
  });
  return new Uint8Array(pixels.buffer);
}

const SCAN_ID = /^scan:(train|held-out):(\d+)$/;

/** Such an image is drawn from its id, and is stored nowhere. */
export function isScanId(id: string): boolean {
  return SCAN_ID.test(id);
}

/** As a PNG. */
export async function scanImage(id: string): Promise<Uint8Array> {
  const [, split, index] = SCAN_ID.exec(id)!;
  const { encode } = await import('fast-png');
  const data = pixelsOf(split as GeneratedSplit, Number(index));
  return encode({ width: SCAN_SIDE, height: SCAN_SIDE, channels: 1, data });
}
