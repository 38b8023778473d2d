import * as style from "../../protocol/generated";
import { clamp, type Size } from "./camera";

/** In CSS pixels: 4.2 for 150 points, 1.4 for 12,000 and 0.9 for 70,000, on a map of the default height. */
export function automaticRadius(points: number, zoom: number, { width, height }: Size): number {
  const room = Math.sqrt((zoom * Math.min(width, height)) / style.MAP_SIDE);
  const crowd = Math.max(points, style.FEWEST_POINTS) / style.RADIUS_POINTS;
  return clamp(style.RADIUS * crowd ** style.RADIUS_POWER * room, style.LEAST_RADIUS, style.MOST_RADIUS);
}

/** A pile has the area of its rows at first, and then grows slowly, so that thousands do not cover their neighbours. */
export function pileRadius(radius: number, rows: number): number {
  return Math.min(radius * Math.sqrt(rows), radius + 0.7 * Math.log2(rows));
}

/** Whether so few of the rows are selected that each needs a mark of its own to be found. */
export function isFew(selected: number, points: number): boolean {
  return selected <= clamp(points / 10, 10, 300);
}

/** Lower for crowded maps, so that density shows; zooming in thins the crowd. */
export function automaticOpacity(points: number, zoom: number): number {
  const crowd = points / zoom ** 2 / style.OPACITY_POINTS;
  return clamp(style.MOST_OPACITY * crowd ** style.OPACITY_POWER, style.LEAST_OPACITY, style.MOST_OPACITY);
}

/** Pixel writes that fit in one frame of a moving map, and in the single frame drawn when it comes to rest. */
const MOVING_BUDGET = 3e6;
const RESTING_BUDGET = 6e7;

/** The device's pixel ratio, halved until the points can be drawn in time. Only wide points go below 1. */
export function pixelRatio(device: number, points: number, radius: number, moving: boolean): number {
  const budget = moving ? MOVING_BUDGET : RESTING_BUDGET;
  const least = Math.min(device, 1, 2 / radius);
  let ratio = device;
  while (ratio > least && points * (2 * radius * ratio + 1) ** 2 > budget) ratio = Math.max(least, ratio / 2);
  return ratio;
}
