/**
 * The view's changes of traits, on their way to the kernel. They travel as messages: ipywidgets would keep one back
 * while another is unanswered, and a cell that was run in the meantime would overtake it.
 */
export class Changes {
  /** For each trait, the answer to its newest change, until that comes. The kernel answers in order. */
  private readonly unanswered = new Map<string, Promise<void>>();
  private readonly held = new Map<string, unknown>();

  /** `send` resolves when the kernel has answered. `settled` hears of a trait whose last change has been answered. */
  constructor(
    private readonly send: (name: string, value: unknown) => Promise<void>,
    private readonly settled: (name: string) => void,
  ) {}

  /** Until it has the view's newest value, what the kernel says of a trait is out of date. */
  underWay(name: string): boolean {
    return this.unanswered.has(name);
  }

  /** A passing value, from the middle of a drag, waits for the one before it and gives way to a newer one. */
  add(name: string, value: unknown, passing: boolean): void {
    this.held.set(name, value);
    if (!passing || !this.underWay(name)) this.flush();
  }

  flush(): void {
    const changes = [...this.held];
    this.held.clear();
    for (const [name, value] of changes) {
      const answer = this.send(name, value);
      this.unanswered.set(name, answer);
      answer.then(() => {
        if (this.unanswered.get(name) !== answer) return;
        this.unanswered.delete(name);
        if (this.held.has(name)) this.flush();
        else this.settled(name);
      });
    }
  }
}

/** A value as the fields of a `set` message. JSON has no bytes, and not every host passes a message's buffers on. */
export function valueFields(value: unknown): { value: unknown } | { base64: string } {
  if (!(value instanceof DataView)) return { value };
  const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return { base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
}
