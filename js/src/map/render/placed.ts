/** New rows are diamonds in the text's colour, which no category has: hollow if familiar, filled if novel. */

import { LEAST_PLACED_SIDE, MOST_PLACED_SIDE, NOVEL, PLACED_ROOM } from "../../protocol/generated";
import { cssColor } from "../../state/coloring";
import { clamp } from "../geometry/camera";
import type { Theme } from "./theme";

export function drawPlaced(
  context: CanvasRenderingContext2D,
  theme: Theme,
  screen: Float32Array,
  novelty: Float32Array,
) {
  const count = screen.length / 2;
  const side = clamp(PLACED_ROOM / Math.sqrt(count), LEAST_PLACED_SIDE, MOST_PLACED_SIDE);
  const paper = cssColor(theme.background);
  context.save();
  // Turned by an eighth, each diamond is two plain rectangles, which are far quicker to fill than paths.
  context.rotate(Math.PI / 4);
  const square = (place: number, size: number, color: string) => {
    const [x, y] = [screen[2 * place], screen[2 * place + 1]];
    context.fillStyle = color;
    context.fillRect(Math.SQRT1_2 * (x + y) - size / 2, Math.SQRT1_2 * (y - x) - size / 2, size, size);
  };
  for (const novel of [false, true]) {
    for (let place = 0; place < count; place++) {
      if (novelty[place] >= NOVEL !== novel) continue;
      square(place, novel ? 1.25 * side : side, novel ? paper : theme.text);
      square(place, novel ? side : 0.62 * side, novel ? theme.text : paper);
    }
  }
  context.restore();
}
