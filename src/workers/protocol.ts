/**
 * What the page and its workers say to each other. Each part of the studio has a folder here, with its own types.
 * The page imports only types and `connect.ts` files, so it loads none of the core.
 *
 * The *studio worker* lives as long as the page, and looks after configs and storage. Whatever uses the GPU has a
 * worker of its own, so a start that fails, or is cancelled, cannot touch the work before it.
 */

export type AdapterReport = (
  | { readonly kind: 'hardware' | 'software'; readonly name: string }
  /** `insecure`: browsers hide WebGPU from plain-HTTP pages. `unsupported`: there is no WebGPU API at all. */
  | { readonly kind: 'insecure' | 'unsupported' | 'no-adapter' }
) & {
  /** `isHeldBack`: it has more cores, which the page may not use because it is not isolated. */
  readonly cpu: { readonly threads: number; readonly isHeldBack: boolean };
};

/** Kept apart from the config, so that the token can reach no file. */
export interface HubSettings {
  /** Blank for the public Hub. */
  readonly endpoint: string;
  readonly token: string;
}

/** Where files that are not stored in this browser come from. */
export interface Origins {
  readonly hub: HubSettings;
  /** Where the page is served from; the starter's files lie under it. */
  readonly appUrl: string;
}

export interface Activity {
  /** Such as "rolling out" or "downloading model.safetensors". */
  readonly label: string;
  /** Absent when there is no telling. */
  readonly fraction?: number;
  readonly gpuBytes?: number;
}
