/** A few of a run's replies from its start, and from its end. */
import { z } from 'zod';
import type { LogFile } from '../folder/logs.ts';
import { HELD_OUT_FILE, SAMPLES_FILE } from '../folder/logs.ts';
import type { ShownGroup } from '../folder/shown.ts';

/** The first and the last line of one of a run's logs, or as many as it has. They have been checked. */
export type ReadEnds = (file: LogFile) => Promise<string[]>;

export interface SampleReply {
  readonly prompt: string;
  readonly reply: string;
  readonly reward: number | null;
  readonly correct?: boolean;
}

interface BeforeAndAfter {
  /** If so, both ends have the same prompts. If not, each has its own training batch. */
  readonly isHeldOut: boolean;
  readonly ends: readonly { readonly step: number; readonly replies: readonly SampleReply[] }[];
}

const REPLIES_SHOWN = 3;

const heldOutLine = z.object({
  step: z.number(),
  detail: z.object({
    replies: z
      .array(
        z.object({
          prompt: z.string(),
          reply: z.string(),
          reward: z.number().nullable(),
          correct: z.boolean().optional(),
        }),
      )
      .min(1),
  }),
});

/** A group is stored best first, and its best would flatter the model. */
function middleReply({ problem, answers, rollouts }: ShownGroup): SampleReply[] {
  const middle = rollouts.at(rollouts.length >> 1);
  if (!middle) return [];
  const correct = answers.length > 0 ? middle.reading?.answers.some((answer) => answer.correct) : undefined;
  return [{ prompt: problem, reply: middle.text, reward: middle.reward, correct }];
}

/** Undefined if the run kept no replies. */
export async function beforeAndAfter(readEnds: ReadEnds): Promise<BeforeAndAfter | undefined> {
  const heldOut = (await readEnds(HELD_OUT_FILE)).flatMap((line) => heldOutLine.safeParse(JSON.parse(line)).data ?? []);
  if (heldOut.length === 2) {
    const ends = heldOut.map(({ step, detail }) => ({ step, replies: detail.replies.slice(0, REPLIES_SHOWN) }));
    return { isHeldOut: true, ends };
  }
  const ends = (await readEnds(SAMPLES_FILE)).map((line) => {
    const { step, cases } = JSON.parse(line) as { step: number; cases: ShownGroup[] };
    return { step, replies: cases.slice(0, REPLIES_SHOWN).flatMap(middleReply) };
  });
  return ends.length > 0 ? { isHeldOut: false, ends } : undefined;
}
