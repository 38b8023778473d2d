import { clamp } from "./camera";

/** How a slider's positions, 0 to `steps`, stand for values. */
export interface Track {
  steps: number;
  value(position: number): number;
  position(value: number): number;
}

export function linearTrack(low: number, high: number, step: number): Track {
  const steps = Math.round((high - low) / step);
  return {
    steps,
    value: (position) => Number((low + position * step).toFixed(6)),
    position: (value) => clamp(Math.round((value - low) / step), 0, steps),
  };
}

/** Values are round: whole from 10 up, and below that too if `whole`. */
export function logTrack(low: number, high: number, whole = false): Track {
  const steps = 200;
  const span = Math.log(high / low);
  return {
    steps,
    value(position) {
      const exact = low * Math.exp((span * position) / steps);
      return clamp(Number(exact.toFixed(whole || exact >= 10 ? 0 : 1)), low, high);
    },
    position: (value) => (span > 0 ? clamp(Math.round((steps * Math.log(value / low)) / span), 0, steps) : 0),
  };
}

/** The next value along the track. Neighbouring positions can round to one value, and a key press must do something. */
export function nudged(track: Track, value: number, direction: 1 | -1): number {
  for (let position = track.position(value); position >= 0 && position <= track.steps; position += direction) {
    if ((track.value(position) - value) * direction > 0) return track.value(position);
  }
  return value;
}
