import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { site } from './scripts/site-plugin.ts';

const rolldownOptions = {
  checks: { pluginTimings: false },
  // Before any schema is made, zod would try eval, and the console would report that the policy refused it.
  output: { intro: 'globalThis.__zod_globalConfig ??= { jitless: true };' },
};

export default defineConfig({
  // The site works under any path.
  base: './',
  // A missing model file must be a 404, not index.html.
  appType: 'mpa',
  plugins: [react(), site()],
  build: { outDir: 'dist/app', target: 'es2023', reportCompressedSize: false, rolldownOptions },
  // Module workers can load their heavy parts lazily.
  worker: { format: 'es', rolldownOptions },
});
