/**
 * Shares an operation's items among threads, each of which has an instance of this module on one memory. Items are cut
 * into *tasks*, which the calling thread and its helpers claim as they come free. An item writes only outputs of its own,
 * and adds in an order of its own, so no result depends on who ran it.
 */

/** An operation's fields are the parameters and buffers of the dispatch of the same name. The host writes them. */
export declare class Operation {
  count(): i32;
  run(item: i32): void;
}

/** Past the module's own constants. A helper's instance writes those again as it starts, so nothing that changes is there. */
const CONTROL: usize = 0x10000;
export const FIELDS: usize = CONTROL + 0x400;
const FIRST_SCRATCH: usize = 0x20000;
const SCRATCH_BYTES: usize = 0x100000;

// Those that threads contend for have a cache line each.
const UNCLAIMED = CONTROL;
const UNFINISHED = CONTROL + 0x80;

@unmanaged
class Job {
  /** Its place in the table of functions. */
  runner: u32;
  items: i32;
  tasks: i32;
  hasFailed: bool;
}

const job = changetype<Job>(CONTROL + 0x100);

/** A dispatch of less `work` than this is over before a helper has joined in. */
const LEAST_SHARED_WORK: f64 = 4e5;
const TASKS_A_THREAD = 8;
/** Some tenths of a millisecond: longer than the host takes between two dispatches. */
const SPINS = 200_000;

/** This thread's own memory. */
export let scratch: usize = 0;
export let threads: i32 = 1;

/** Gives the first address that is free for buffers. */
export function join(thread: i32, count: i32): usize {
  scratch = FIRST_SCRATCH + thread * SCRATCH_BYTES;
  threads = count;
  return FIRST_SCRATCH + count * SCRATCH_BYTES;
}

function runItems<Each extends Operation>(first: i32, end: i32): void {
  for (let item = first; item < end; item++) changetype<Each>(FIELDS).run(item);
}

function finishTask(): void {
  if (atomic.sub<i32>(UNFINISHED, 1) === 1) atomic.notify(UNFINISHED, 1);
}

/** A job cannot end while a task that was claimed is unfinished, so its fields are read only after a claim. */
function runTasks(): void {
  for (let left = atomic.sub<i32>(UNCLAIMED, 1); left > 0; left = atomic.sub<i32>(UNCLAIMED, 1)) {
    const task = <i64>(job.tasks - left);
    call_indirect<void>(job.runner, <i32>((task * job.items) / job.tasks), <i32>(((task + 1) * job.items) / job.tasks));
    finishTask();
  }
}

/** Returns once the word at `at` is above 0, or once it is not. */
function waitUntil(at: usize, isPositive: bool): void {
  for (let spin = 0; ; spin++) {
    const value = atomic.load<i32>(at);
    if (value > 0 === isPositive) return;
    if (spin > SPINS) atomic.wait<i32>(at, value, -1);
  }
}

/** False if a helper's task trapped. */
export function share<Each extends Operation>(work: f64): bool {
  const items = changetype<Each>(FIELDS).count();
  if (threads === 1 || items < 2 || work < LEAST_SHARED_WORK) {
    runItems<Each>(0, items);
    return true;
  }
  const runner = (first: i32, end: i32): void => runItems<Each>(first, end);
  job.runner = runner.index;
  job.items = items;
  job.tasks = min(items, threads * TASKS_A_THREAD);
  job.hasFailed = false;
  atomic.store<i32>(UNFINISHED, job.tasks);
  atomic.store<i32>(UNCLAIMED, job.tasks);
  atomic.notify(UNCLAIMED, job.tasks - 1);
  runTasks();
  waitUntil(UNFINISHED, false);
  return !job.hasFailed;
}

/** A helper's whole life. It returns only by a trap. */
export function help(): void {
  for (;;) {
    waitUntil(UNCLAIMED, true);
    runTasks();
  }
}

/** After a trap, so that the calling thread does not wait for ever. */
export function giveUpTask(): void {
  job.hasFailed = true;
  finishTask();
}
