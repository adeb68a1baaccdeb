/** Generated rows with three right answers, for a small real model: six words, of which three are of the kind asked for. */
import { Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';

/** The last four of each kind are held out, so a model has to know them from before. */
const KINDS: Readonly<Record<string, string>> = {
  animal: 'dog horse lion rabbit sheep monkey wolf goat cat tiger cow bear',
  fruit: 'apple pear mango cherry peach melon fig plum banana grape lemon strawberry',
  colour: 'red green yellow purple grey white violet beige blue black pink brown',
  country: 'France Japan Brazil Kenya India Norway Egypt Peru Spain China Canada Italy',
  sport: 'tennis rugby boxing hockey baseball skiing rowing volleyball golf football swimming basketball',
  instrument: 'piano flute drum harp cello banjo clarinet trombone guitar violin trumpet saxophone',
  vehicle: 'car train boat bicycle van tractor tram helicopter bus truck ship taxi',
  job: 'doctor farmer pilot lawyer baker dentist waiter plumber teacher nurse chef engineer',
};
const HELD_OUT_WORDS = 4;
/** In the order in which the list names the right answers. */
const WEIGHTS = [0.5, 0.3, 0.2];
const STREAM = 0x5a5;

export function kindsRow(split: GeneratedSplit, index: number): Row {
  const random = new Random(STREAM, Number(split === 'train'), index);
  const wordsOf = (kind: string): string[] => {
    const words = KINDS[kind].split(' ');
    return random.shuffled(split === 'train' ? words.slice(0, -HELD_OUT_WORDS) : words.slice(-HELD_OUT_WORDS));
  };
  const [kind, ...others] = random.shuffled(Object.keys(KINDS));
  const right = wordsOf(kind).slice(0, WEIGHTS.length);
  const list = random.shuffled([...right, ...others.slice(0, WEIGHTS.length).map((other) => wordsOf(other)[0])]);
  const answers = list.filter((word) => right.includes(word));
  return {
    problem: `Name one ${kind} from this list: ${list.join(', ')}.`,
    answers,
    clusters: answers.map((answer, place) => ({ answers: [answer], weight: WEIGHTS[place] })),
  };
}
