/** Keys by the names that are on the user's keyboard. */
const APPLE = /Mac|iPhone|iPad/.test(globalThis.navigator?.userAgent ?? "");

export const COMMAND_KEY = APPLE ? "⌘" : "Ctrl";
const ALT_KEY = APPLE ? "Option" : "Alt";
export const COMBINING_HELP = `Shift adds, ${ALT_KEY} subtracts, and both keep only what was selected already.`;

/** One character that no Latin layout has, such as я, ζ or ז. */
const NOT_LATIN = /^[^\p{ASCII}\p{Script=Latin}]$/u;

/**
 * The key's name in lower case. A letter key goes by its position where it gives no Latin letter: in another script,
 * or on a Mac with Option, which turns A into å.
 */
export function keyName({ key, code, altKey }: Pick<KeyboardEvent, "key" | "code" | "altKey">): string {
  const byPosition = code.startsWith("Key") && ((APPLE && altKey) || NOT_LATIN.test(key));
  return (byPosition ? code.slice("Key".length) : key).toLowerCase();
}
