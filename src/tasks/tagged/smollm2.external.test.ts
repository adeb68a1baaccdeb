/** The `smollm2` preset, with the real tokenizer, on both kinds of data that it is meant for. */
import { beforeAll, describe, expect, it } from 'vitest';
import { Random } from '../../base/random.ts';
import { openFile } from '../../cli/folder.ts';
import { modelFiles } from '../../cli/models.ts';
import { datasetOf, scan, type Dataset, type Row } from '../../data/dataset.ts';
import { readRows } from '../../data/read.ts';
import { PRESETS } from '../../methods/registry.ts';
import { allowedAlong, compileGrammar } from '../../model/engine/grammar.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import type { Tokenizer } from '../../model/types.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { generatedSplits } from '../starters/generated.ts';
import { taggedTask } from './task.ts';

const { config } = resolveConfig([{ source: 'smollm2', values: PRESETS.smollm2.values }]);

async function ddxplus(): Promise<Dataset> {
  const file = await openFile('../shared/data/ddxplus/train.parquet');
  if (!file) throw new Error('The DDXPlus sample is missing');
  const rows: Row[] = [];
  for await (const row of readRows(file)) rows.push(row);
  return datasetOf(file.name, rows);
}

describe('the smollm2 preset', () => {
  let tokenizer: Tokenizer;
  beforeAll(async () => {
    tokenizer = await openTokenizer(modelFiles(config.model_name_or_path));
  });

  it.each([
    ['DDXPlus', ddxplus],
    ['generated rows', () => Promise.resolve(generatedSplits('starter', 0).train)],
  ])('fits every row of %s, in pieces that tokenise as the whole text does', async (_, open) => {
    const train = await open();
    const task = await taggedTask(config).prepare!({ train, heldOut: train }, tokenizer);
    expect(task.notices).toEqual([]);
    expect(train.size).toBeGreaterThan(100);

    const random = new Random(0);
    for await (const row of scan(train)) {
      const pieces = task.warmUpTarget(row, random);
      const ids = pieces.flatMap((piece) => tokenizer.encode(piece));
      expect(ids).toEqual(tokenizer.encode(pieces.join('')));
      expect(ids.length).toBeLessThan(config.max_completion_length);
      expect(tokenizer.encodeChat(task.messages(row)).length).toBeLessThanOrEqual(config.max_prompt_length ?? 0);
    }
  });

  it.each(['Croup', '8', '2.5 cm', '-3', '$40', '肺炎', 'Ödem'])(
    'lets a free answer be %s, as the warm-up writes it',
    (answer) => {
      const task = taggedTask({ ...config, answer_slot: 'free', num_candidates: 1 });
      const grammar = compileGrammar(task.grammar(tokenizer)!, tokenizer, tokenizer.size);
      const text = task.warmUpTarget({ problem: '?', answers: [answer] }, new Random(0)).join('');
      expect(text).toContain(answer);
      const ids = [...tokenizer.encode(text), tokenizer.stopIds[0]];
      expect(allowedAlong(grammar, ids)).toHaveLength(ids.length);
    },
  );
});
