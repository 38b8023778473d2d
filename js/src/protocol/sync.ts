/** How long a request waits before the view asks whether the kernel is there. Pings pile up behind a busy cell. */
const PING_MS = { idle: 1500, busy: 15_000 };
/** How long work may go on without news before the view asks for some. */
const PATIENCE_MS = { usual: 1500, pushesLost: 150 };
/** A reply may overtake its update inside the host by this long. */
const GRACE_MS = 60;
const QUIET_MS = 5000;

interface Probes {
  /** Its reply names the kernel's revision, and shows which earlier requests were lost. */
  ping(): Promise<unknown>;
  /** Brings all that has changed since a revision. */
  poll(since: number): Promise<unknown>;
}

/** Notices when the view has missed an update, as after a dropped connection or on Colab, and gets it again. */
export class Sync {
  private heardAt = performance.now();
  private pingedAt = -Infinity;
  private newest: number;
  private behindSince: number | null = null;
  private polling = false;
  private doubted = false;
  private newsDue = false;
  private pushesLost = false;

  /** `complete` is the revision up to which the view has every change. */
  constructor(
    private complete: number,
    private readonly probes: Probes,
  ) {
    this.newest = complete;
  }

  has(revision: number): boolean {
    return this.complete >= revision;
  }

  /** An update has arrived with all that changed after `since`, up to `revision`. */
  updated([since, revision]: readonly [number, number], unasked: boolean): void {
    if (since < revision - 1 && since > 0) this.pushesLost = true;
    else if (unasked) this.pushesLost = false;
    if (since <= this.complete) this.complete = Math.max(this.complete, revision);
    this.heardOf(revision);
  }

  heardOf(revision: number): void {
    this.heardAt = performance.now();
    this.newest = Math.max(this.newest, revision);
    this.behindSince = this.has(this.newest) ? null : (this.behindSince ?? this.heardAt);
  }

  /** A command may have started work whose end is all that the kernel will tell of. */
  expectNews(): void {
    this.newsDue = true;
  }

  doubt(): void {
    this.doubted = true;
  }

  doubtIfQuiet(): void {
    this.doubted ||= performance.now() - Math.max(this.heardAt, this.pingedAt) > QUIET_MS;
  }

  /** For how long a request that was sent then has met with no word at all. */
  silence(waitingSince: number | undefined): number {
    return waitingSince === undefined ? 0 : performance.now() - Math.max(waitingSince, this.heardAt);
  }

  /** Sends a probe if one is due. `waitingSince` is when the oldest unanswered request was sent. */
  check(waitingSince: number | undefined, atWork: boolean, kernelBusy: boolean): void {
    const now = performance.now();
    const overdue = waitingSince !== undefined && now - waitingSince > PING_MS.idle;
    if (this.doubted || (overdue && now - this.pingedAt > PING_MS[kernelBusy ? "busy" : "idle"])) {
      [this.doubted, this.pingedAt] = [false, now];
      this.probes.ping().catch(() => {});
    }
    const behind = this.behindSince !== null && now - this.behindSince > GRACE_MS;
    const silent = now - this.heardAt > PATIENCE_MS[this.pushesLost ? "pushesLost" : "usual"];
    if (this.polling || !(behind || (silent && (atWork || this.newsDue)))) return;
    this.polling = true;
    this.newsDue = false;
    const done = () => {
      this.polling = false;
      if (this.behindSince !== null) this.behindSince = performance.now();
    };
    this.probes.poll(this.complete).then(done, done);
  }
}
