import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';
import { VitePWA } from 'vite-plugin-pwa';
import './scripts/build-kernels.js';
import { CONTENT_POLICY, ISOLATION_HEADERS } from './src/base/content-policy.ts';

/** Only the built site has the policy: the development server's scripts are inline. */
const contentPolicy: Plugin = {
  name: 'rollout-studio:content-policy',
  apply: 'build',
  transformIndexHtml: () => [
    { tag: 'meta', attrs: { 'http-equiv': 'Content-Security-Policy', content: CONTENT_POLICY } },
  ],
};

const offline = VitePWA({
  // The worker is ours, and not a generated one, because it adds headers to responses.
  strategies: 'injectManifest',
  srcDir: 'src/workers/offline',
  // An installed worker looks for its update under its own name, so that must not change.
  filename: 'service-worker.ts',
  // It registers once the page has loaded, so the copying does not slow the first visit.
  injectRegister: 'script-defer',
  manifest: false,
  // The worker's own build does not inherit --logLevel.
  integration: { configureCustomSWViteBuild: (config) => void (config.logLevel = 'warn') },
  injectManifest: {
    rollupFormat: 'iife',
    globPatterns: ['**/*'],
    // Kept only once they have been used: the runtime for text columns, which needs the Hub anyway, a benchmark's peer,
    // and recorded runs.
    globIgnores: ['assets/{ort[-.],transformers.web-,jax-}*', 'assets/*.zip'],
    maximumFileSizeToCacheInBytes: 2 ** 25,
  },
});

/**
 * Each worker is bundled alone, but a chunk with none of our code in it can be the same file for several. Any such
 * rule also leaves small chunks unmerged, which the worker of the first load cannot afford.
 */
function sharedTensorFlow(): Plugin {
  const codeSplitting = { groups: [{ name: 'tensorflow', test: /node_modules[\\/]@tensorflow/ }] };
  let isFirstLoad = false;
  return {
    name: 'rollout-studio:shared-tensorflow',
    options: ({ input }) => void (isFirstLoad = JSON.stringify(input).includes('studio.worker')),
    outputOptions: (options) => (isFirstLoad ? options : { ...options, codeSplitting }),
  };
}

const rolldownOptions = {
  // A method's heavy parts are lazy where only its config is read, and not in the worker that runs it.
  checks: { pluginTimings: false, ineffectiveDynamicImport: false },
  output: {
    // Before any schema is made, zod would try eval, and the console would report that the policy refused it.
    intro: 'globalThis.__zod_globalConfig ??= { jitless: true };',
    minify: true,
  },
};

export default defineConfig({
  // The site works under any path.
  base: './',
  // A missing model file must be a 404, not index.html.
  appType: 'mpa',
  server: { headers: ISOLATION_HEADERS },
  plugins: [react(), contentPolicy, offline],
  build: {
    outDir: 'dist/app',
    target: 'es2023',
    reportCompressedSize: false,
    chunkSizeWarningLimit: 4000,
    rolldownOptions,
  },
  // Module workers can load their heavy parts lazily.
  worker: { format: 'es', plugins: () => [sharedTensorFlow()], rolldownOptions },
});
