/** WebGPU on Node, through Dawn, which is optional. If any adapter will do and there is none, an installed Chrome lends its SwiftShader. */
import { closeSync, existsSync, openSync, readdirSync } from 'node:fs';
import { constants, homedir, release } from 'node:os';
import { join } from 'node:path';
import { isatty } from 'node:tty';
import { InputError, messageOf } from '../base/errors.ts';
import { SWIFTSHADER_MANIFEST, swiftShaderFolder } from './chrome.ts';

const VULKAN_LOADER = 'libvulkan.so.1';
/** Linux's value; os.constants lacks it. */
const RTLD_NODELETE = 0x1000;

/** Also the references that keep Dawn's instances alive: their devices crash once they are collected. */
const opened = new Map<boolean, Promise<GPU>>();
let loaded: Promise<typeof import('webgpu')> | undefined;

/** Installs the GPU* globals and gives what a browser calls `navigator.gpu`. With `onlyCard`, no software adapter is looked for. */
export function openDawn(onlyCard = false): Promise<GPU> {
  const entry = opened.get(onlyCard) ?? open(onlyCard);
  opened.set(onlyCard, entry);
  return entry;
}

/** For libraries that are written for a browser. Node has had a `navigator` since version 21, and iterator helpers since 22. */
export async function provideNavigatorGpu(onlyCard = false): Promise<void> {
  // @ts-expect-error A polyfill, which exports nothing that needs types.
  await import('core-js/es/iterator/index.js');
  Object.assign(((globalThis as { navigator?: object }).navigator ??= { userAgent: 'Node.js' }), {
    gpu: await openDawn(onlyCard),
  });
}

function unmetNeed(cause: string, system: string, kernel: string): string | undefined {
  if (!/^(darwin|linux|win32)-(x64|arm64)$/.test(system)) return `It is not built for ${system}.`;
  if (/Cannot find (package|module)/.test(cause))
    return 'Its optional package, webgpu, is missing. Install the dependencies again.';
  // Darwin 25 is macOS 26.
  if (system.startsWith('darwin')) return parseInt(kernel) < 25 ? 'It is built for macOS 26 or newer.' : undefined;
  if (system.startsWith('win32')) {
    const installer = `https://aka.ms/vs/17/release/vc_redist.${system.split('-')[1]}.exe`;
    return `It needs a recent Microsoft Visual C++ Redistributable: ${installer}.`;
  }
  if (!/GLIBC|CXXABI|ld-linux|libstdc\+\+|Error relocating/.test(cause)) return undefined;
  return "It needs glibc 2.34 and GCC 12's libstdc++, as in Ubuntu 22.04 and Debian 12. Alpine's musl will not do.";
}

/** `cause` is the loader's message, `system` such as `linux-x64`, and `kernel` the value of `os.release()`. */
export function dawnFault(cause: string, system: string, kernel: string): string {
  return [
    'Dawn, which gives Node its WebGPU, does not load on this system.',
    unmetNeed(cause, system, kernel),
    `Without it, device: auto runs on the CPU. The app needs no Dawn to use a card: start it with "rollout serve".\n${cause}`,
  ]
    .filter(Boolean)
    .join(' ');
}

async function load(): Promise<typeof import('webgpu')> {
  const dawn = await import('webgpu').catch((error: unknown) => {
    throw new InputError(dawnFault(messageOf(error), `${process.platform}-${process.arch}`, release()));
  });
  Object.assign(globalThis, dawn.globals);
  sleepBetweenPolls();
  return dawn;
}

async function open(onlyCard: boolean): Promise<GPU> {
  const pinned = ['VK_DRIVER_FILES', 'VK_ICD_FILENAMES'].find((name) => process.env[name]);
  const isLinux = process.platform === 'linux';
  const chrome = onlyCard ? undefined : swiftShaderFolder();
  // Dawn would look all the same, and fail aloud.
  if (isLinux && !((chrome || pinned || hasVulkanDrivers()) && loadVulkan())) throw noAdapter(onlyCard);
  const { create } = await (loaded ??= load());

  const tryInstance = async (): Promise<GPU | undefined> => {
    const entry = create([]);
    const adapter = await withQuietTerminal(() => entry.requestAdapter({ powerPreference: 'high-performance' }));
    return adapter ? entry : undefined;
  };

  const swiftShader = chrome && !pinned ? join(chrome, SWIFTSHADER_MANIFEST) : undefined;
  // A search that finds no driver fails aloud. Adding to it, not replacing it, still lets a card win if there is one.
  if (swiftShader && !hasVulkanDrivers()) process.env.VK_ADD_DRIVER_FILES ||= swiftShader;
  let entry = await tryInstance();
  if (!entry && swiftShader) {
    // The system's drivers are of no use, or its loader is too old (before 1.3.207) to add to them.
    process.env.VK_ICD_FILENAMES = swiftShader;
    entry = await tryInstance();
  }
  if (entry) return entry;
  if (pinned) {
    throw new InputError(
      `No WebGPU adapter: ${pinned} is ${process.env[pinned]}, which gives Dawn no driver that it can use. Correct it or unset it.`,
    );
  }
  throw noAdapter(onlyCard);
}

function noAdapter(onlyCard: boolean): InputError {
  const advice = 'To use a graphics card, install its driver (on Linux, its Vulkan driver and libvulkan).';
  if (onlyCard) return new InputError(advice);
  return new InputError(
    `No WebGPU adapter. ${advice} With no card, set device to auto, which uses the CPU, or install Chrome or Chromium to ` +
      'borrow its software adapter; CHROME_PATH can name the program.',
  );
}

/** The system's loader, or else a browser's. */
function loadVulkan(): boolean {
  if (keepLoaded(VULKAN_LOADER)) return true;
  const chrome = swiftShaderFolder();
  return chrome !== undefined && keepLoaded(join(chrome, VULKAN_LOADER));
}

function hasVulkanDrivers(): boolean {
  if (process.env.VK_ADD_DRIVER_FILES) return true;
  const own = ['.config', '.local/share'].map((folder) => join(homedir(), folder));
  return [
    ...own,
    '/etc',
    '/usr/local/etc',
    '/usr/local/share',
    '/usr/share',
    ...(process.env.XDG_DATA_DIRS?.split(':') ?? []),
  ]
    .map((folder) => join(folder, 'vulkan/icd.d'))
    .some((folder) => existsSync(folder) && readdirSync(folder).length > 0);
}

/**
 * Loads a shared library for good, so that Dawn finds it by its bare name. Node unloads what turns out not to be
 * an addon, which NODELETE prevents; the alternative is to start the process again with LD_LIBRARY_PATH.
 */
function keepLoaded(library: string): boolean {
  try {
    process.dlopen({ exports: {} }, library, constants.dlopen.RTLD_NOW | RTLD_NODELETE);
    return true;
  } catch (error) {
    return messageOf(error).includes('did not self-register');
  }
}

/**
 * Listing Vulkan adapters, Dawn warns of limits that it has lowered, straight to descriptor 2, with no switch for it.
 * Node has no dup(), so only a terminal, which can be opened anew, is spared the noise.
 */
function withQuietTerminal<T>(work: () => T): T {
  if (process.platform !== 'linux' || !isatty(2)) return work();
  let terminal: number;
  try {
    terminal = openSync('/proc/self/fd/2', 'w');
  } catch {
    return work();
  }
  const pointStandardErrorAt = (path: string): void => {
    closeSync(2);
    openSync(path, 'w'); // Takes the lowest free descriptor.
  };
  pointStandardErrorAt('/dev/null');
  try {
    return work();
  } finally {
    pointStandardErrorAt(`/proc/self/fd/${terminal}`);
    closeSync(terminal);
  }
}

/** A short wait is still spun through, because the shortest timer takes a millisecond. */
const SPIN_MILLISECONDS = 0.3;

type Callback = (...args: unknown[]) => void;

/** Promise resolvers are native and nameless too, but take an argument; bound functions have a name. */
function isDawnPoll(callback: Callback): boolean {
  return callback.name === '' && callback.length === 0 && String(callback).endsWith('{ [native code] }');
}

/**
 * While anything awaits the GPU, Dawn's Node binding polls it through the global setImmediate, tens of thousands of
 * times a second. That takes a core from a software adapter: on two cores, a kernel took 545 ms instead of 330 on
 * lavapipe, and 365 instead of 255 on SwiftShader. This can go when the binding waits instead of polling.
 */
function sleepBetweenPolls(): void {
  const { setImmediate: immediately, setTimeout: later } = globalThis;
  let insidePoll = false;
  let waitingSince = 0;

  function schedule(poll: Callback): void {
    if (!insidePoll) waitingSince = performance.now();
    const run = (): void => {
      insidePoll = true;
      try {
        poll();
      } finally {
        insidePoll = false;
      }
    };
    if (performance.now() - waitingSince < SPIN_MILLISECONDS) immediately(run);
    else later(run, 1);
  }

  globalThis.setImmediate = new Proxy(immediately, {
    apply: (_target, _this, [callback, ...args]: [Callback, ...unknown[]]) =>
      typeof callback === 'function' && isDawnPoll(callback) ? schedule(callback) : immediately(callback, ...args),
  });
}
