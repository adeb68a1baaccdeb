/** What a plain run's evaluations hold. An imported run's may hold anything, so a part of another shape is left out. */
import { z } from 'zod';

const measure = z.number().nullable();

const reply = z.object({
  prompt: z.string(),
  reply: z.string(),
  references: z.array(z.string()),
  correct: z.boolean().optional(),
  rewards: z.record(z.string(), measure),
  reward: measure,
});
const bin = z.object({
  lower: z.number(),
  upper: z.number(),
  count: z.number(),
  confidence: measure,
  accuracy: measure,
});
const schema = z
  .object({ replies: z.array(reply).max(64).catch([]), reliability: z.array(bin).max(100).catch([]) })
  .catch({ replies: [], reliability: [] });

export type Reply = z.output<typeof reply>;

export function readDetail(detail: unknown): z.output<typeof schema> {
  return schema.parse(detail);
}
