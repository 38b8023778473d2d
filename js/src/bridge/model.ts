type StatusListener = (sender: unknown, status: string) => void;

/** Only Jupyter's hosts have one. */
interface KernelConnection {
  isDisposed?: boolean;
  statusChanged?: { connect(listener: StatusListener): void; disconnect(listener: StatusListener): void };
}

/** The part of anywidget's model that the view uses. */
export interface Model {
  widget_manager?: { kernel?: KernelConnection | null };
  get(name: string): unknown;
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(message: object): void;
  on(event: string, listener: (message: never) => void): void;
  off(event: string, listener: (message: never) => void): void;
}
