/** An OpenAI-compatible endpoint on loopback, for tests. */
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ChatMessage } from '../../model/types.ts';

export interface JudgeRequest {
  readonly path: string;
  readonly authorization?: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: { readonly model: string; readonly messages: ChatMessage[] } & Record<string, unknown>;
  /** The last message. */
  readonly question: string;
}

/** Text is sent as a chat completion, and anything else as it is. */
export type JudgeResponse = string | { status: number; headers?: Record<string, string>; body?: unknown };

export interface MockJudge {
  readonly baseUrl: string;
  readonly requests: JudgeRequest[];
  close(): Promise<void>;
}

export async function serveJudge(
  respond: (request: JudgeRequest, index: number) => JudgeResponse | Promise<JudgeResponse>,
): Promise<MockJudge> {
  const requests: JudgeRequest[] = [];
  const server = createServer((incoming, outgoing) => {
    // For a page of another origin.
    outgoing.setHeader('access-control-allow-origin', '*');
    outgoing.setHeader('access-control-allow-headers', 'authorization, content-type');
    if (incoming.method === 'OPTIONS') return void outgoing.end();
    void json(incoming).then(
      async (parsed) => {
        const body = parsed as JudgeRequest['body'];
        const question = body.messages.at(-1)?.content ?? '';
        const { url: path = '', headers } = incoming;
        const request = { path, authorization: headers.authorization, headers, body, question };
        const given = await respond(request, requests.push(request) - 1);
        const usage = { prompt_tokens: 10, completion_tokens: 2 };
        const response =
          typeof given === 'string'
            ? { status: 200, body: { choices: [{ message: { content: given } }], usage } }
            : given;
        outgoing.writeHead(response.status, response.headers).end(JSON.stringify(response.body));
      },
      () => outgoing.destroy(),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
