import { endpointJudge } from '../../rewards/judge/endpoint.ts';
import type { ChatModel } from './llm-supervisor.ts';

export interface EndpointModelOptions {
  /** Such as `http://localhost:8080/v1`. */
  readonly baseUrl: string;
  readonly model: string;
  readonly key?: string;
  readonly timeoutSeconds?: number;
}

/** A model behind an OpenAI-compatible endpoint, for `LLMActionSupervisor`. It retries, and heeds `Retry-After`. */
export function endpointModel(options: EndpointModelOptions): ChatModel {
  return { name: options.model, complete: endpointJudge({ ...options, role: 'supervisor' }) };
}
