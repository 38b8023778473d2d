/** Keys by the names that are on the user's keyboard. */
const APPLE = /Mac|iPhone|iPad/.test(globalThis.navigator?.userAgent ?? "");

export const COMMAND_KEY = APPLE ? "⌘" : "Ctrl";
export const ALT_KEY = APPLE ? "Option" : "Alt";

/** In lower case. On a Mac, Option turns a letter into another sign, such as A into å. */
export function keyName({ key, code, altKey }: Pick<KeyboardEvent, "key" | "code" | "altKey">): string {
  return (APPLE && altKey && code.startsWith("Key") ? code.slice("Key".length) : key).toLowerCase();
}
