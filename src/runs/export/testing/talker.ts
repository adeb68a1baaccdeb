import type { Workspace } from '../../../cli/testing.ts';
import { fixtureFolder, jsonIn, withKeys, type Folder } from '../../../model/testing/folders.ts';

/** As a byte-level vocabulary writes them, with Ġ for a space. */
const PHRASES = ['<think>', '</think>', '</think>', 'Ġ\\boxed{7}Ġ', 'Ġ\\boxed{8}Ġ'];

/**
 * Writes a random model of the fixtures, and gives its path. The tokens that ASCII text does not need are turned into
 * phrases, so that its replies earn different rewards.
 */
export function writeTalker(workspace: Workspace, name: string, fixture: string, edit = (all: Folder) => all): string {
  const folder = fixtureFolder(`${fixture}/model`);
  const model = jsonIn(folder, 'tokenizer.json').model as { vocab: Record<string, number> };
  const vocab = Object.entries(model.vocab).map(([token, id]) => {
    const ending = String.fromCharCode(97 + (id % 26), 97 + Math.floor(id / 26));
    return [/^[!-~ĠĊ]$/.test(token) ? token : PHRASES[id % PHRASES.length] + ending, id];
  });
  const changed = withKeys(folder, 'tokenizer.json', {
    model: { ...model, vocab: Object.fromEntries(vocab), merges: [] },
  });
  for (const [path, contents] of Object.entries(edit(changed)))
    if (contents) workspace.write(`${name}/${path}`, contents);
  return workspace.path(name);
}
