/** Keeping frames flowing: the kernel paces itself by the view's reports, and is asked when its pushes get lost. */
import { readHeader } from "../state/frame";
import type { Store } from "../state/store";
import { throttled } from "../state/timing";
import { traitsApplied } from "./model";

const REPORT_MS = 500;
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

/** Returns a function that makes the view poll although the run seems at rest: the news of its start may be lost. */
export function pollWhenSilent(store: Store): () => void {
  let heardAt = performance.now();
  let pushesLost = false;
  let lastSequence: number | undefined;
  let polling = false;
  let newsDue = false;

  function expectNews(): void {
    if (!newsDue && !atWork()) heardAt = performance.now();
    newsDue = true;
  }

  store.on([store.settings, store.traits.clusters, store.traits.case], expectNews);
  store.on([store.traits._frame, store.traits._run], () => {
    heardAt = performance.now();
    newsDue = false;
  });
  store.on([store.traits._frame], () => {
    const sequence = readHeader(store.traits._frame.value)?.sequence;
    // This frame had to be asked for, and the one before it never came: the host drops pushes, as Colab does.
    pushesLost ||= polling && sequence !== undefined && sequence > (lastSequence ?? 0) + 1;
    lastSequence = sequence;
  });

  /** Clusters, fidelity and the scores of linked maps may still be worked out when the map is at rest. */
  function atWork(): boolean {
    const { coloring, panes } = store.traits._run.peek();
    return store.underWay.peek() || Boolean(coloring) || Boolean(panes?.some(({ scoring }) => scoring));
  }

  const timer = setInterval(async () => {
    const wanted = (newsDue || atWork()) && store.visible.peek() && store.connected.peek();
    const patience = pushesLost ? POLL_MS : FIRST_PATIENCE_MS;
    if (polling || !wanted || performance.now() - heardAt < patience) return;
    polling = true;
    newsDue = false;
    await store.ask({ type: "poll" }).catch(() => {});
    await traitsApplied();
    polling = false;
    heardAt = performance.now();
  }, POLL_MS / 2);
  store.lifetime.addEventListener("abort", () => clearInterval(timer));
  return expectNews;
}
