/** Keeping frames flowing: the kernel paces itself by the view's reports, and is asked when its pushes get lost. */
import { readHeader } from "../state/frame";
import type { Store } from "../state/store";
import { throttled } from "../state/timing";

const REPORT_MS = 1000;
const FIRST_PATIENCE_MS = 1500;
const POLL_MS = 150;

export function reportFrames(store: Store, report: (seen: { sequence: number; lag: number }) => void): void {
  const reports = throttled(REPORT_MS, (seen: { sequence: number; lag: number }) => {
    if (!store.lifetime.aborted) report(seen);
  });
  // The two clocks differ by an unknown amount, so the quickest delivery so far counts as no lag.
  let quickest = Infinity;
  store.on([store.traits._frame], () => {
    const header = readHeader(store.traits._frame.value);
    if (!header) return;
    const delay = performance.now() - header.sentAt;
    quickest = Math.min(quickest, delay);
    reports.push({ sequence: header.sequence, lag: delay - quickest });
  });
}

/** Returns a function that says news is due although the run seems to be at rest: its start may be lost too. */
export function pollWhenSilent(store: Store): () => void {
  let heardAt = performance.now();
  let patience = FIRST_PATIENCE_MS;
  let polling = false;
  let newsDue = false;

  function expectNews(): void {
    if (!newsDue && !store.underWay.peek()) heardAt = performance.now();
    newsDue = true;
  }

  store.on([store.settings, store.traits.clusters, store.traits.case], expectNews);
  store.on([store.traits._frame, store.traits._run], () => {
    heardAt = performance.now();
    newsDue = false;
    // News that comes only when asked for means that pushes are lost: keep asking, and briskly.
    patience = polling ? POLL_MS : FIRST_PATIENCE_MS;
  });

  const timer = setInterval(async () => {
    const wanted = (newsDue || store.underWay.peek()) && store.visible.peek() && store.connected.peek();
    if (polling || !wanted || performance.now() - heardAt < patience) return;
    polling = true;
    newsDue = false;
    await store.ask({ type: "poll" }).catch(() => {});
    // ipywidgets hands over a reply at once, but applies the traits sent before it a turn later.
    await new Promise((resolve) => setTimeout(resolve));
    polling = false;
    heardAt = performance.now();
  }, POLL_MS / 2);
  store.lifetime.addEventListener("abort", () => clearInterval(timer));
  return expectNews;
}
