/** The style sheet's colours, in the form that a canvas needs. */
export interface Theme {
  background: number;
  text: string;
  accent: string;
  font: string;
}

export function context2d(canvas: HTMLCanvasElement, options?: CanvasRenderingContext2DSettings) {
  return canvas.getContext("2d", options) as CanvasRenderingContext2D;
}

/** Any CSS colour as 0xrrggbb. A host may use any colour space, so the browser does the reading. */
export function resolveColor(color: string): number {
  const context = context2d(document.createElement("canvas"), { willReadFrequently: true });
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
  return (red << 16) | (green << 8) | blue;
}

export function readTheme(canvas: HTMLCanvasElement): Theme {
  const style = getComputedStyle(canvas);
  return {
    background: resolveColor(style.backgroundColor),
    text: style.color,
    accent: style.getPropertyValue("--ew-accent"),
    font: style.fontFamily,
  };
}
