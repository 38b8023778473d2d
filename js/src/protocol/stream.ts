/** The kernel paces its frames by the view's reports of how late they arrive. */
import { readHeader } from "../state/frame";
import type { Store } from "../state/store";
import { throttled } from "../state/timing";

const REPORT_MS = 500;

export function reportFrames(store: Store, report: (lag: number) => void): void {
  const reports = throttled(REPORT_MS, (lag: number) => {
    if (!store.lifetime.aborted) report(lag);
  });
  // The two clocks differ by an unknown amount, so the quickest delivery so far counts as no lag.
  let quickest = Infinity;
  store.on([store.traits._frame], () => {
    const header = readHeader(store.traits._frame.value);
    if (!header) return;
    const delay = performance.now() - header.sentAt;
    quickest = Math.min(quickest, delay);
    reports.push(delay - quickest);
  });
}
