import type { Gesture } from "../state/mask";
import type { Request } from "./wire";

/**
 * The view's changes of traits, on their way to the kernel. They travel as messages: ipywidgets would keep one back
 * while another is unanswered, and a cell that was run in the meantime would overtake it.
 */
export class Changes {
  /** For each trait, the answer to its newest change, until that comes. The kernel answers in order. */
  private readonly unanswered = new Map<string, Promise<void>>();
  private readonly held = new Map<string, Request>();

  /** `send` resolves when the kernel has answered. `settled` hears of a trait whose last change has been answered. */
  constructor(
    private readonly send: (change: Request) => Promise<void>,
    private readonly settled: (name: string) => void,
  ) {}

  /** Until it has the view's newest value, what the kernel says of a trait is out of date. */
  underWay(name: string): boolean {
    return this.unanswered.has(name);
  }

  /** A passing value, from the middle of a drag, waits for the one before it and gives way to a newer one. */
  add(name: string, change: Request, passing: boolean): void {
    this.held.set(name, change);
    if (!passing || !this.underWay(name)) this.flush();
  }

  flush(): void {
    const changes = [...this.held];
    this.held.clear();
    for (const [name, change] of changes) {
      const answer = this.send(change);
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

export function changeRequest(name: string, value: unknown, gesture?: Gesture): Request {
  if (gesture) return { type: "select", base64: base64Of(gesture.picked), how: gesture.how };
  return { type: "set", name, ...(value instanceof DataView ? { base64: base64Of(value) } : { value }) };
}

/** JSON has no bytes, and not every host passes a message's buffers on. */
function base64Of({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  return btoa(Array.from(new Uint8Array(buffer, byteOffset, byteLength), (byte) => String.fromCharCode(byte)).join(""));
}
