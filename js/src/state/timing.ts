/** Calls `act` at once, then at most once in `interval` ms. The last value always arrives. */
export function throttled<Value>(interval: number, act: (value: Value) => void) {
  let waiting: [Value] | null = null;
  let timer: ReturnType<typeof setTimeout> | undefined;
  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    if (!waiting) return;
    const [value] = waiting;
    waiting = null;
    timer = setTimeout(flush, interval);
    act(value);
  }
  function push(value: Value): void {
    waiting = [value];
    if (timer === undefined) flush();
  }
  return { push, flush };
}

/** An answer that takes longer than this is said to be awaited. A quicker one would only make the words flash. */
export const LATE_MS = 400;

/** Runs one job at a time. Of the jobs handed in meanwhile, only the newest runs next. */
export function newestOnly(): (job: () => Promise<void>) => void {
  let next: (() => Promise<void>) | null = null;
  let busy = false;
  function advance(): void {
    const job = next;
    next = null;
    busy = job !== null;
    job?.().finally(advance);
  }
  return (job) => {
    next = job;
    if (!busy) advance();
  };
}
