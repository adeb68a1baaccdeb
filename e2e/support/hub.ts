/** A Hub on loopback, with one model in it. */
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { ByteSource } from '../../src/base/bytes.ts';
import type { ModelFiles } from '../../src/model/types.ts';

const PIECE_BYTES = 2 ** 22;

interface LocalHub {
  readonly url: string;
  /** The files that a GET has asked for so far. */
  readonly asked: string[];
  /** While set, weights stop half-way, and the connection stays open or is dropped. */
  fault?: 'stalls' | 'hangs up';
  close(): void;
}

async function* pieces(source: ByteSource): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < source.size; start += PIECE_BYTES) {
    yield await source.read(start, Math.min(start + PIECE_BYTES, source.size));
  }
}

/** With a `token`, the model is gated. */
export async function serveHub(id: string, files: ModelFiles, token?: string): Promise<LocalHub> {
  const prefix = `/${id}/resolve/main/`;

  async function answer({ method, url = '', headers }: IncomingMessage, response: ServerResponse): Promise<unknown> {
    response.setHeader('Access-Control-Allow-Origin', '*');
    response.setHeader('Access-Control-Allow-Headers', 'authorization');
    response.setHeader('Access-Control-Expose-Headers', 'x-error-code, etag');
    const refuse = (status: number, code: string): unknown =>
      response.writeHead(status, { 'X-Error-Code': code }).end();
    if (method === 'OPTIONS') return response.end();
    if (!url.startsWith(prefix)) return refuse(404, 'RepoNotFound');
    if (token && headers.authorization !== `Bearer ${token}`) return refuse(401, 'GatedRepo');
    const path = url.slice(prefix.length);
    if (method === 'GET') hub.asked.push(path);
    const source = await files.open(path);
    if (!source) return refuse(404, 'EntryNotFound');
    response.writeHead(200, { 'Content-Length': source.size, ETag: '"1"' });
    if (method === 'HEAD') return response.end();
    const { fault } = hub;
    if (!fault || !path.endsWith('.safetensors')) return pipeline(pieces(source), response);
    return response.write(await source.read(0, source.size >> 1), () => fault === 'hangs up' && response.destroy());
  }

  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  const hub: LocalHub = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    asked: [],
    close: () => server.close().closeAllConnections(),
  };
  return hub;
}
