import { svg } from "./dom";

const PATHS = {
  play: "M6.5 4.5v11l9-5.5z",
  pause: "M7.5 5v10M12.5 5v10",
  restart: "M4.6 8.2A5.7 5.7 0 1 1 4.7 12M4.2 4.2v4.2h4.2",
  lasso:
    "M7 12.6C4.9 11.9 3.5 10.4 3.5 8.7 3.5 6.1 6.4 4 10 4s6.5 2.1 6.5 4.5S13.6 13 10 13c-1 0-2.1-.1-3-.4 1 1.8.3 3.4-1.5 4",
  box: "M4.5 7V4.5H7M13 4.5h2.5V7M15.5 13v2.5H13M7 15.5H4.5V13M9.5 4.5h1M9.5 15.5h1M4.5 9.5v1M15.5 9.5v1",
  pan: "M10 3.5v13M3.5 10h13M8 5.5l2-2 2 2M8 14.5l2 2 2-2M5.5 8l-2 2 2 2M14.5 8l2 2-2 2",
  search: "M13.5 9a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM12.4 12.4 16 16",
  settings:
    "M4 7h6.2M13.8 7H16M4 13h2.2M9.8 13H16M13.8 7a1.8 1.8 0 1 1-3.6 0 1.8 1.8 0 0 1 3.6 0zM9.8 13a1.8 1.8 0 1 1-3.6 0 1.8 1.8 0 0 1 3.6 0z",
  close: "M6 6l8 8M14 6l-8 8",
  edit: "M5 15l.6-2.8 7-7 2.2 2.2-7 7z",
  undo: "M7.5 5 4.5 8l3 3M4.5 8H12a3.5 3.5 0 0 1 0 7H8.5",
  redo: "M12.5 5l3 3-3 3M15.5 8H8a3.5 3.5 0 0 0 0 7h3.5",
  left: "M11.5 6.5 8 10l3.5 3.5",
  right: "M8.5 6.5 12 10l-3.5 3.5",
  plus: "M10 5.5v9M5.5 10h9",
  down: "M6.5 8.5 10 12l3.5-3.5",
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  return svg("svg", { class: "ew-icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
