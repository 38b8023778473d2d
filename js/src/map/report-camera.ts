import type { Store } from "../state/store";
import type { Stage } from "./render/stage";

/** The camera must rest this long before the kernel is told, so that a gesture sends one message. */
const REST_MS = 200;

/** Tells the kernel where the user has panned and zoomed to, so that `save` and a reload can keep it. */
export function reportCamera(store: Store, stage: Stage): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let reported = "null";

  function report(): void {
    timer = undefined;
    const { viewpoint, frame } = stage.motion;
    const camera = viewpoint && frame && { map: frame.mapId, ...viewpoint };
    if (JSON.stringify(camera) === reported || !store.connected.peek() || store.lifetime.aborted) return;
    reported = JSON.stringify(camera);
    store.ask({ type: "camera", camera }).catch(() => (reported = ""));
  }

  store.on([stage.moves], () => {
    // A running map never rests, so it gets a report now and then.
    if (timer !== undefined && store.underWay.peek()) return;
    clearTimeout(timer);
    timer = setTimeout(report, store.underWay.peek() ? 5 * REST_MS : REST_MS);
  });
}
