/** Data sets' images in IndexedDB, and the features that encoders have made of them. Both go by the image's SHA-256. */
import type { FeatureCache } from '../model/vision/sight.ts';
import type { Database } from './database.ts';

/** From whichever data set has it. */
export async function findImage(database: Database, id: string): Promise<Uint8Array | undefined> {
  return (await database.getFromIndex('images', 'id', id))?.bytes;
}

export function featureCache(open: () => Promise<Database>): FeatureCache {
  return {
    get: async (image, encoder) => (await open()).get('imageFeatures', [image, encoder]),
    async put(image, encoder, features) {
      const database = await open();
      // Features go with the last data set that has their image, so those of any other would never go.
      if (await database.getKeyFromIndex('images', 'id', image))
        await database.put('imageFeatures', features, [image, encoder]);
    },
  };
}

/** An entry's images, and the features of those that no other entry has. */
export async function deleteImages(database: Database, entry: number): Promise<void> {
  const transaction = database.transaction(['images', 'imageFeatures'], 'readwrite');
  const [images, features] = [transaction.objectStore('images'), transaction.objectStore('imageFeatures')];
  const own = IDBKeyRange.bound([entry], [entry, []]);
  const keys = await images.getAllKeys(own);
  await images.delete(own);
  for (const [, id] of keys) {
    if ((await images.index('id').count(id)) === 0) await features.delete(IDBKeyRange.bound([id], [id, []]));
  }
  await transaction.done;
}
