/** A Lumino signal. */
interface HostSignal<Value> {
  connect(listener: (sender: unknown, value: Value) => void): void;
  disconnect(listener: (sender: unknown, value: Value) => void): void;
}

export type MimeBundle = Record<string, unknown>;

interface Outputs {
  length: number;
  get(index: number): { data: MimeBundle; toJSON(): object };
  set(index: number, output: object): void;
}

/** The open document, in JupyterLab and Notebook 7. */
export interface NotebookContext {
  sessionContext?: { disposed?: HostSignal<void> };
  model?: { cells?: Iterable<{ outputs?: Outputs }> };
}

interface HostKernel {
  isDisposed?: boolean;
  status?: string;
  statusChanged?: HostSignal<string>;
  connectionStatus?: string;
  connectionStatusChanged?: HostSignal<string>;
}

/** The part of anywidget's model that the view uses. Only Jupyter's hosts have a kernel or a context. */
export interface Model {
  widget_manager?: {
    kernel?: HostKernel | null;
    context?: NotebookContext | null;
  };
  get(name: string): unknown;
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(message: object): void;
  on(event: string, listener: (message: never) => void): void;
  off(event: string, listener: (message: never) => void): void;
}

export function listenUntil<Value>(
  end: AbortSignal,
  signal: HostSignal<Value> | undefined,
  act: (value: Value) => void,
) {
  const listener = (_sender: unknown, value: Value) => act(value);
  signal?.connect(listener);
  end.addEventListener("abort", () => signal?.disconnect(listener));
}

/** After a reload the kernel's `update_display` no longer finds the stored picture, so the view renews it. */
export function renewStill(context: NotebookContext | null | undefined, id: string, data: MimeBundle): void {
  for (const { outputs } of context?.model?.cells ?? []) {
    for (let index = 0; outputs && index < outputs.length; index++) {
      const output = outputs.get(index);
      const html = String(output.data["text/html"]);
      if (html.includes(`class="ew-still-${id}"`) && html !== data["text/html"]) {
        outputs.set(index, { ...output.toJSON(), data });
      }
    }
  }
}
