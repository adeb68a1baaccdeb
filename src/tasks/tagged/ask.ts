import type { TrainConfig } from '../../config/keys.ts';
import type { Asking, StatedAnswer, Trained } from '../../methods/asking.ts';
import { grammarOf } from './grammar.ts';
import { answerCount, PATTERNS } from './patterns.ts';
import { conversation, systemPrompt } from './prompts.ts';
import { parseFinite, strip } from '../python.ts';
import { afterThinking, lastElement } from './tags.ts';

function answersSoFar(completion: string): StatedAnswer[] {
  const text = completion.includes('<think>') ? afterThinking(completion) : completion;
  return [...text.matchAll(/<answer(\d*)>([^<]*)<\/answer\1>/g)].map(([, number, answer]) => {
    const confidence = parseFinite(lastElement(text, `confidence${number}`));
    return {
      text: strip(answer),
      ...(confidence !== undefined && confidence >= 0 && confidence <= 1 && { confidence }),
    };
  });
}

/** The saved prompt holds, even if a named prompt's wording has changed since, until a setting asks for another. */
export function inheritedPrompt(config: TrainConfig, trained?: Trained): string {
  const wanted = systemPrompt(config);
  return trained?.systemPrompt !== undefined && wanted === systemPrompt(trained.config) ? trained.systemPrompt : wanted;
}

function grammarNote(config: TrainConfig, labels: number | undefined): string {
  if (!config.constrained_decoding) return 'Grammar off';
  if (labels !== undefined) return `Grammar on, with answers from ${labels.toLocaleString('en')} labels`;
  return `Grammar on, with free answers${config.answer_slot === 'labels' ? ' for want of saved labels' : ''}`;
}

export function askMultiAnswer(config: TrainConfig, trained?: Trained): Asking {
  const system = inheritedPrompt(config, trained);
  const labels = trained?.labels ?? [];
  const slots = answerCount(PATTERNS[config.format_pattern], config.num_candidates);
  const hasLabels = config.answer_slot === 'labels' && labels.length >= slots;
  const guided = { ...config, answer_slot: hasLabels ? 'labels' : 'free' } as const;
  return {
    systemPrompt: system,
    grammarNote: grammarNote(config, hasLabels ? labels.length : undefined),
    grammar: (tokenizer) => (config.constrained_decoding ? grammarOf(guided, labels, tokenizer) : undefined),
    messages: (row) => conversation(system, row),
    answersSoFar,
  };
}
