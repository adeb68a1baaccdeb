import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { Workspace } from '../testing.ts';

const workspace = new Workspace();
workspace.writeJsonl('cases.jsonl', [{ problem: 'An adult has a headache.', answers: ['migraine'] }]);

it.each(['rlcr_multi.json', 'rlvr_multi.json'])(
  '%s runs unchanged, once its model and data are bound',
  async (name) => {
    const flags = ['--model', 'starter', '--dataset', 'cases.jsonl', '--output', name];
    await workspace.succeeds(['eval', '--config', packagePath(`../shared/configs/${name}`), ...flags]);
    const [metrics] = Object.values(JSON.parse(workspace.text(`${name}/metrics.json`)) as Record<string, object>);
    expect(Object.keys(metrics)).toEqual(
      expect.arrayContaining(['pass@1', 'accuracy', 'ece', 'format_rate', 'coverage']),
    );
    expect(metrics).toMatchObject({ rows_scored: 1 });
  },
);
