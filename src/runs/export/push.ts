/** Uploads an export to a model repository on the Hub, in one commit. The token is only ever a header of a request. */
import { commitIter, createRepo, HubApiError, modelInfo } from '@huggingface/hub';
import { InputError, messageOf } from '../../base/errors.ts';
import { checkedRepo, hubClient, HubUnreachable, type HubAccess } from '../../base/hub.ts';
import { sum } from '../../base/statistics.ts';
import { ADAPTER_CONFIG_FILE } from '../../model/adapter.ts';
import { TOKENIZER_FILES } from '../../model/tokenizer.ts';
import type { Progress } from '../../rl/events.ts';

export interface PushTarget extends Omit<HubAccess, 'onProgress'> {
  /** `owner/name` */
  readonly id: string;
  readonly isPublic: boolean;
}

export interface PushedFile {
  readonly path: string;
  /** A URL is of a file on disk. */
  readonly content: Blob | URL;
  readonly size: number;
}

export interface Pushed {
  readonly url: string;
  /** A repository that was there keeps its own setting. */
  readonly isPublic: boolean;
}

const MODEL_CONFIGS = ['config.json', ADAPTER_CONFIG_FILE];
/** transformers would read these together with a new model beside them. */
const READ_WITH_A_MODEL = [...MODEL_CONFIGS, ...TOKENIZER_FILES];

type Client = ReturnType<typeof hubClient>;

/** Before any work is done for it. */
export function checkedTarget(given: PushTarget): PushTarget {
  const target = checkedRepo({ ...given, revision: 'main' });
  if (target.token) return target;
  throw new InputError(`An upload needs a Hub token that may write. Make one at ${target.endpoint}/settings/tokens.`);
}

/** Makes the repository, or checks the one that is there. Gives whether it is public. */
async function claimRepo({ id, isPublic }: PushTarget, paths: readonly string[], client: Client): Promise<boolean> {
  try {
    await createRepo({ ...client, repo: id, visibility: isPublic ? 'public' : 'private' } as Parameters<
      typeof createRepo
    >[0]);
    return isPublic;
  } catch (error) {
    // A token may write to one repository, and yet make none.
    if (!(error instanceof HubApiError && [403, 409].includes(error.statusCode))) throw error;
    const found = await modelInfo({ ...client, name: id, additionalFields: ['filePaths'] }).catch((other: unknown) => {
      throw error.statusCode === 403 ? error : other;
    });
    if (!found.private && !isPublic) {
      throw new InputError(
        `${id} exists and is public, so nothing was uploaded. Choose another name, or ask for a public upload.`,
      );
    }
    const isModel = paths.some((path) => MODEL_CONFIGS.includes(path));
    const stale = found.filePaths.find((path) => isModel && READ_WITH_A_MODEL.includes(path) && !paths.includes(path));
    if (stale)
      throw new InputError(
        `${id} has another model's ${stale}, which would be loaded with this one. Remove it, or choose another name.`,
      );
    return !found.private;
  }
}

function explained(error: unknown, { id, endpoint, token = '' }: PushTarget): unknown {
  const again = 'Push again: the files that arrived whole are not sent twice.';
  if (error instanceof HubUnreachable)
    return new InputError(`${id}: the connection to ${endpoint} failed (${messageOf(error.cause)}). ${again}`);
  if (error instanceof InputError) return error;
  // The library throws plain errors at an answer that is not the Hub's, or is cut short.
  if (!(error instanceof HubApiError))
    return new InputError(`${id}: the upload to ${endpoint} failed (${messageOf(error)}). ${again}`);
  const { statusCode: status, message, url } = error;
  // The address of a part is signed, and so is a secret too.
  const said = `HTTP ${status}: ${message.split('. URL: ')[0].replaceAll(token, '…').slice(0, 300)}`;
  if (!url.startsWith(`${endpoint}/`) || ![401, 403].includes(status)) {
    return new InputError(
      `${id}: the upload to ${endpoint} failed (${said}).${status < 500 && status !== 429 ? '' : ` ${again}`}`,
    );
  }
  return new InputError(`${endpoint} refused the token (${said}). It must be valid, and allowed to write to ${id}.`);
}

/** The repository changes only once every file has arrived. */
export async function pushFiles(
  files: readonly PushedFile[],
  given: PushTarget,
  onProgress: (progress: Progress) => void,
): Promise<Pushed> {
  const target = checkedTarget(given);
  const { id, endpoint, signal } = target;
  const client = hubClient(target, id);
  const total = sum(files.map(({ size }) => size));
  const shares = { hashing: new Map<string, number>(), uploading: new Map<string, number>() };
  try {
    const isPublic = await claimRepo(
      target,
      files.map(({ path }) => path),
      client,
    );
    const operations = files.map(({ path, content }) => ({ operation: 'addOrUpdate', path, content }) as const);
    // Git LFS is the protocol that mirrors have too.
    const commit = {
      ...client,
      repo: id,
      title: 'Upload from Rollout Studio',
      operations,
      useXet: false,
      abortSignal: signal,
    };
    for await (const event of commitIter(commit)) {
      if (event.event !== 'fileProgress' || event.state === 'error') continue;
      const share = shares[event.state].set(event.path, event.progress);
      onProgress({
        phase: event.state,
        done: sum(files.map(({ path, size }) => size * (share.get(path) ?? 0))),
        total,
      });
    }
    return { url: `${endpoint}/${id}`, isPublic };
  } catch (error) {
    signal?.throwIfAborted();
    throw explained(error, target);
  }
}
