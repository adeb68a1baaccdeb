/** Which bank each row answers to, and what each bank begins as. */
import { InputError } from '../../base/errors.ts';
import { scan, type Row, type Splits } from '../../data/dataset.ts';
import type { EvoPiConfig } from './config.ts';
import { MOST_MODALITIES, parsePrinciples, type Bank, type GivenBank } from './principles.ts';
import { GENERAL_BANK, STARTING_BANKS, type StartingBank } from './starting-banks.ts';
import { TOY_BANKS } from './toy-rules.ts';

const SHIPPED = [...STARTING_BANKS, ...TOY_BANKS, GENERAL_BANK];
const LONGEST_NAME = 80;

/** OmniMedVQA writes "CT(Computed Tomography)" and "X-Ray". */
function spelling(name: string): string {
  return name.toLowerCase().replace(/(?<=.)\(.*|[^\p{L}\p{N}]/gsu, '');
}

const BY_SPELLING = new Map(
  SHIPPED.flatMap((bank) => [bank.modality, ...(bank.aliases ?? [])].map((name) => [spelling(name), bank] as const)),
);

/** The studio's own name for it, if it has one. */
export function usualName(name: string): string {
  return BY_SPELLING.get(spelling(name))?.modality ?? (name.trim().slice(0, LONGEST_NAME) || GENERAL_BANK.modality);
}

export function modalityOf(config: Pick<EvoPiConfig, 'evo_modality'>, row: Pick<Row, 'source'>): string {
  return usualName(config.evo_modality ?? row.source ?? '');
}

export function shippedBank({ modality, principles }: StartingBank): Bank {
  return {
    modality,
    round: 0,
    origin: 'model-written',
    principles: principles.map(([text, follows, breaks], index) => ({
      id: `p${index + 1}`,
      text,
      addedInRound: 0,
      follows: [follows],
      breaks: [breaks],
    })),
    history: [],
  };
}

/** A bank that names the modality wins over one that names none. */
export function givenFor(given: readonly GivenBank[], modality: string): GivenBank | undefined {
  const isNamed = (bank: GivenBank): boolean => spelling(usualName(bank.modality ?? '')) === spelling(modality);
  return (
    given.find((bank) => bank.modality === modality) ??
    given.find((bank) => bank.modality && isNamed(bank)) ??
    given.find((bank) => !bank.modality)
  );
}

export function givenBanks({ evo_principles: given, evo_max_principles: most }: EvoPiConfig): readonly GivenBank[] {
  if (typeof given === 'string') {
    throw new InputError(`evo_principles names the file ${given}. Drop that file on the page.`);
  }
  const banks = given ? parsePrinciples(given, 'evo_principles').banks : [];
  const large = banks.find(({ principles }) => principles.length > most);
  if (!large) return banks;
  throw new InputError(
    `evo_principles: the bank for ${large.modality ?? 'every modality'} has ${large.principles.length} principles, ` +
      `and evo_max_principles is ${most}.`,
  );
}

/** In the order in which the rows first name them. */
export async function modalitiesIn(config: EvoPiConfig, { train }: Splits): Promise<string[]> {
  const found = new Set<string>();
  for await (const row of scan(train)) {
    const name = modalityOf(config, row);
    const twin = [...found].find((other) => other !== name && other.toLowerCase() === name.toLowerCase());
    if (twin)
      throw new InputError(
        `${train.name}: some rows have the modality "${twin}", and some "${name}". Spell it one way.`,
      );
    if (found.add(name).size <= MOST_MODALITIES) continue;
    throw new InputError(
      `${train.name}: the rows' source names over ${MOST_MODALITIES} modalities, such as ${[...found].slice(0, 3).join(', ')}. ` +
        'Set dataset_source_column to the column of modalities, or evo_modality to the one that they all have.',
    );
  }
  return [...found];
}

export function startingBanks(
  config: EvoPiConfig,
  modalities: readonly string[],
): { banks: Bank[]; notices: string[] } {
  const given = givenBanks(config);
  const banks = modalities.map((modality): Bank => {
    const shipped = shippedBank(BY_SPELLING.get(spelling(modality)) ?? GENERAL_BANK);
    const principles = shipped.principles.slice(0, config.evo_max_principles);
    return { ...(givenFor(given, modality) ?? { ...shipped, principles }), modality };
  });
  const general = modalities.filter((name) => !givenFor(given, name) && !BY_SPELLING.has(spelling(name)));
  const unused = given.filter((bank) => !modalities.some((name) => givenFor(given, name) === bank));
  const advice = `The studio has banks for ${STARTING_BANKS.map(({ modality }) => modality).join(', ')}: choose one with evo_modality.`;
  const notices = [
    general.length > 0 && `No bank is named ${general.join(' or ')}, so it begins with general principles. ${advice}`,
    unused.length > 0 &&
      `evo_principles: no training row uses the bank for ${unused.map(({ modality }) => modality ?? 'other modalities').join(' or ')}.`,
  ];
  return { banks, notices: notices.filter((notice) => notice !== false) };
}
