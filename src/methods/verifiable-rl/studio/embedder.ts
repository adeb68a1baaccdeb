/** Embeds a text column with transformers.js, which is loaded only when there is one. */
import { InputError, messageOf } from '../../../base/errors.ts';
import type { Resources } from '../../training.ts';
import type { Embed } from '../tables/encoding.ts';

/** Nothing is at this address: the library's requests are answered from `files`. */
const ORIGIN = 'https://model.invalid/';

async function open(model: string, host: Resources): Promise<(text: string) => Promise<Float32Array>> {
  // A trained model knows its encoder only by name, so the cached one must stay.
  const [{ env, pipeline }, files] = await Promise.all([
    host.transformers(),
    host.resolveModel(model, undefined, true),
  ]);
  let fault: unknown;
  const fetch = async (url: string | URL): Promise<Response> => {
    const source = await files.open(new URL(url).pathname.replace(/^\/+/, '')).catch((error: unknown) => {
      throw (fault = error);
    });
    if (!source) return new Response(null, { status: 404 });
    const bytes = (await source.read(0, source.size)).slice();
    return new Response(bytes, { headers: { 'content-length': String(source.size) } });
  };
  Object.assign(env, {
    fetch,
    remoteHost: ORIGIN,
    remotePathTemplate: '',
    allowLocalModels: false,
    useBrowserCache: false,
  });
  try {
    const name = `studio/${files.name.replace(/[^\w]+/g, '_')}`;
    const extract = await pipeline('feature-extraction', name, { dtype: 'q8' });
    return async (text) =>
      Float32Array.from((await extract(text, { pooling: 'mean', normalize: true })).data as Float32Array);
  } catch (error) {
    if (fault instanceof InputError) throw fault;
    throw new InputError(
      `vrl_embedding_model: ${files.name} is not an ONNX embedding model that can be used (${messageOf(error)}).`,
    );
  }
}

/** One text at a time: quantised activations depend on the batch, and a text must always get the same vector. */
export function embedder(model: string, host: Resources): Embed {
  let opening: ReturnType<typeof open> | undefined;
  return async (texts) => {
    const embed = await (opening ??= open(model, host)).catch((error: unknown) => {
      opening = undefined;
      throw error;
    });
    const vectors: Float32Array[] = [];
    for (const text of texts) {
      host.onProgress({ phase: 'embedding text', done: vectors.length, total: texts.length });
      vectors.push(await embed(text));
    }
    return vectors;
  };
}
