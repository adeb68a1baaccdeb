/**
 * A Hub on loopback that takes uploads as `@huggingface/hub` makes them: create, preupload, a Git LFS batch, the bytes
 * whole or in parts, and a commit. As on the real one, large files go to a store of another origin.
 */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export const WRITE_TOKEN = 'hf_mayWrite';
export const READ_TOKEN = 'hf_mayOnlyRead';
export const PART_BYTES = 2 ** 22;

interface Repo {
  readonly isPrivate: boolean;
  readonly files: Map<string, Buffer>;
}

interface Heard {
  readonly host: 'hub' | 'store';
  readonly path: string;
  readonly authorization?: string;
}

export interface UploadHub {
  readonly url: string;
  readonly repos: Map<string, Repo>;
  readonly heard: Heard[];
  /** May answer a request in the Hub's place: by cutting it once some of its body has come, by silence, or with a status. */
  fault?: (request: Heard) => 'cut' | 'stall' | number | undefined;
  close(): void;
}

type Reply = readonly [status: number, body?: object, headers?: Record<string, string>];
type Json = Record<string, never>;

const sha256 = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');
const refusal = (status: number, error: string): Reply => [status, { error }];
const urlOf = (server: Server): string => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

export async function serveUploads(): Promise<UploadHub> {
  const [objects, parts] = [new Map<string, Buffer>(), new Map<string, Buffer>()];

  function keep(oid: string, bytes: Buffer): Reply {
    if (sha256(bytes) !== oid) return refusal(400, 'The bytes do not have that hash');
    objects.set(oid, bytes);
    return [200, {}];
  }

  function store({ path }: Heard, body: Buffer): Reply {
    const [, oid, part] = path.split(/[/?]/);
    if (part === 'whole') return keep(oid, body);
    parts.set(sha256(body), body);
    return [200, {}, { etag: sha256(body) }];
  }

  function uploadOf({ oid, size }: { oid: string; size: number }): object {
    const signed = (part: string | number): string => `${urlOf(servers.store)}/${oid}/${part}?signature=secret`;
    if (objects.has(oid)) return { oid, size };
    if (size <= PART_BYTES) return { oid, size, actions: { upload: { href: signed('whole') } } };
    const numbers = Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, index) => index + 1);
    const header = Object.fromEntries(numbers.map((part) => [String(part).padStart(5, '0'), signed(part)]));
    return {
      oid,
      size,
      actions: { upload: { href: `${hub.url}/api/complete`, header: { ...header, chunk_size: `${PART_BYTES}` } } },
    };
  }

  function commit({ files }: Repo, body: Buffer): Reply {
    const lines = body
      .toString()
      .split('\n')
      .map((line) => JSON.parse(line) as { key: string; value: Json });
    if (lines.some(({ key, value }) => key === 'lfsFile' && !objects.has(value.oid)))
      return refusal(400, 'An object is missing');
    for (const { key, value } of lines.slice(1)) {
      files.set(value.path, key === 'lfsFile' ? objects.get(value.oid)! : Buffer.from(value.content, 'base64'));
    }
    return [200, { commitOid: sha256(body).slice(0, 40), commitUrl: hub.url }];
  }

  function api({ path, authorization }: Heard, body: Buffer): Reply {
    const json = (): Json => JSON.parse(body.toString()) as Json;
    if (path === '/api/complete') {
      return keep(json().oid, Buffer.concat((json().parts as { etag: string }[]).map(({ etag }) => parts.get(etag)!)));
    }
    const token = authorization?.replace('Bearer ', '');
    if (token !== WRITE_TOKEN && token !== READ_TOKEN) return refusal(401, `Invalid token ${token}`);
    const [, id, action] = /^(?:\/api\/models)?\/([^/]+\/[^/]+?)(?:\.git)?\/(\w+)/.exec(path) ?? [];
    const repo = hub.repos.get(id);
    if (action === 'revision' && repo) {
      return [
        200,
        { id, private: repo.isPrivate, siblings: [...repo.files.keys()].map((rfilename) => ({ rfilename })) },
      ];
    }
    if (token === READ_TOKEN && action !== 'revision') return refusal(403, 'You have read access only');
    if (path === '/api/repos/create') {
      const { organization, name, visibility } = json() as Record<string, string>;
      if (hub.repos.has(`${organization}/${name}`)) return refusal(409, 'You already created this model repo');
      hub.repos.set(`${organization}/${name}`, { isPrivate: visibility === 'private', files: new Map() });
      return [200, { url: `${hub.url}/${organization}/${name}` }];
    }
    if (!repo) return refusal(404, 'Repository not found');
    if (action === 'commit') return commit(repo, body);
    if (action === 'info')
      return [200, { objects: (json().objects as Parameters<typeof uploadOf>[0][]).map(uploadOf) }];
    const modeOf = ({ path }: { path: string }): object => ({
      path,
      uploadMode: /\.(gguf|safetensors)$/.test(path) ? 'lfs' : 'regular',
    });
    return [200, { files: (json().files as { path: string }[]).map(modeOf) }];
  }

  async function answer(host: Heard['host'], incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-allow-methods', '*');
    response.setHeader('access-control-allow-headers', 'authorization, *');
    response.setHeader('access-control-expose-headers', '*');
    if (incoming.method === 'OPTIONS') return response.end();
    const request = { host, path: incoming.url ?? '', authorization: incoming.headers.authorization };
    hub.heard.push(request);
    const fault = hub.fault?.(request);
    if (fault === 'cut') return incoming.once('data', () => incoming.socket.resetAndDestroy());
    if (fault === 'stall') return undefined;
    const body = await buffer(incoming);
    const [status, json, headers] = fault ? refusal(fault, 'Not now') : (host === 'hub' ? api : store)(request, body);
    return response
      .writeHead(status, { 'content-type': 'application/json', 'retry-after': '0', ...headers })
      .end(JSON.stringify(json));
  }

  const listen = (host: Heard['host']): Server =>
    createServer((incoming, response) => void answer(host, incoming, response).catch(() => response.destroy())).listen(
      0,
      '127.0.0.1',
    );
  const servers = { hub: listen('hub'), store: listen('store') };
  await Promise.all(Object.values(servers).map((server) => once(server, 'listening')));
  const hub: UploadHub = {
    url: urlOf(servers.hub),
    repos: new Map(),
    heard: [],
    close: () => Object.values(servers).forEach((server) => server.close().closeAllConnections()),
  };
  return hub;
}
