/** The benchmark's PyTorch contender: python/bench_step.py in a process of its own, which takes a step for each line. */
import { execFile, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { baseTensors, type Peer } from '../../bench/peers/peer.ts';
import { ADAM, LORA, type StepContender, type StepOutcome, type StepProblem } from '../../bench/step-problem.ts';
import { textFile } from '../base/bytes.ts';
import { safetensorsFile } from '../model/safetensors.ts';
import { writeFiles } from './folder.ts';
import { packagePath, pythonProgram } from './paths.ts';

async function writeProblem(folder: string, problem: StepProblem): Promise<void> {
  const { base, adapter, promptIds, rolloutsPerPrompt, completionTokens } = problem;
  const tensors = new Map(adapter);
  for await (const [name, tensor] of baseTensors(problem)) tensors.set(name, tensor);
  const { architecture } = base;
  const facts = { architecture, lora: LORA, adam: ADAM, promptIds, rolloutsPerPrompt, completionTokens };
  await writeFiles(folder, [
    safetensorsFile('weights.safetensors', tensors),
    textFile('problem.json', JSON.stringify(facts)),
  ]);
}

/** Without one it runs eagerly, in bf16 on a graphics card and in f32 on the CPU. */
type Mode = 'bf16' | 'compiled';

async function step(problem: StepProblem, modes: readonly Mode[]): Promise<StepContender> {
  const folder = mkdtempSync(join(tmpdir(), 'rollout-bench-'));
  try {
    await writeProblem(folder, problem);
    // With every core, whatever the environment says.
    const env = { ...process.env, OMP_NUM_THREADS: undefined };
    const child = spawn(pythonProgram(), [packagePath('python/bench_step.py'), folder, ...modes], {
      env,
    });
    let errors = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (errors += text));
    // A script that dies breaks the pipe. Its own error says more.
    child.stdin.on('error', () => undefined);
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const reply = async <Reply>(): Promise<Reply> => {
      const line = await lines.next();
      if (line.done) throw new Error(errors.trim().split('\n').at(-1) || 'Python ended');
      return JSON.parse(line.value) as Reply;
    };
    const { device, isHalfPrecision } = await reply<{ device: string; isHalfPrecision: boolean }>();
    return {
      name: ['pytorch', device, ...modes].join('-'),
      isHalfPrecision,
      step: () => (child.stdin.write('\n'), reply<StepOutcome>()),
      dispose: () => void child.stdin.end(),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export async function startPyTorch(...modes: Mode[]): Promise<Peer> {
  await promisify(execFile)(pythonProgram(), ['-c', 'import peft, torch, transformers']).catch(() => {
    throw new Error(`${pythonProgram()} lacks torch, transformers or peft. PYTHON can name another interpreter.`);
  });
  return { name: ['pytorch', ...modes].join('-'), step: (problem) => step(problem, modes) };
}
