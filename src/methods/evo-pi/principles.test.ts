import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InputError } from '../../base/errors.ts';
import { parsePrinciples } from './principles.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { configToYaml, parseConfigYaml } from '../../runs/config/yaml.ts';

const read = (value) =>
  parsePrinciples(value, 'p.json').banks.map(({ modality, principles }) => [
    modality,
    ...principles.map(({ id, text }) => `${id} ${text}`),
  ]);

it.each([
  [['A.', ' B. '], [[undefined, 'p1 A.', 'p2 B.']]],
  [{ margins: 'A.', density: 'B.' }, [[undefined, 'margins A.', 'density B.']]],
  [
    { CT: ['A.'], MR: 'B.' },
    [
      ['CT', 'p1 A.'],
      ['MR', 'p1 B.'],
    ],
  ],
  [{ version: 1, modality: 'CT', round: 2, principles: [{ id: 'p7', text: 'A.' }, 'B.'] }, [['CT', 'p7 A.', 'p8 B.']]],
  [[{ modality: 'CT', principles: ['A.'] }], [['CT', 'p1 A.']]],
])('reads %j', (value, banks) => {
  expect(read(value)).toEqual(banks);
});

it.each([
  [{ CT: ['A.', ''] }, 'p.json: bank "CT", principle 2, text: it is empty.'],
  [{ version: 2, banks: [{ principles: ['A.'] }] }, 'p.json: version: a newer Rollout Studio wrote this file.'],
  [{ CT: ['A.'], ct: ['B.'] }, 'two banks for ct'],
  [
    [
      { id: 'a', text: 'A.' },
      { id: 'a', text: 'B.' },
    ],
    'the id a is used twice',
  ],
  [[], 'a bank needs a principle'],
])('refuses %j', (value, message) => {
  expect(() => read(value)).toThrow(message);
});

it('refuses anything else in plain words, and reads again what it wrote', () => {
  const property = fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(fc.string(), fc.array(fc.string()))), (value) => {
    let file;
    try {
      file = parsePrinciples(value, 'p.json');
    } catch (error) {
      return error instanceof InputError;
    }
    const { config } = resolveConfig([{ source: 'test', values: { method: 'evo-pi', evo_principles: file } }]);
    const again = resolveConfig([parseConfigYaml(configToYaml(config), 'config.yaml')]).config;
    expect(parsePrinciples(again.evo_principles, 'config.yaml')).toEqual(file);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('does not quote an address that has a password in it', () => {
  const values = { method: 'evo-pi', evo_judge: 'm', evo_judge_url: 'http://me:secret@localhost/v1' };
  expect(() => resolveConfig([{ source: 'test', values }])).toThrow(/^(?!.*secret).*no password/);
});
