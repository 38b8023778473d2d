/** Search on a stand-alone page, by the rules of the kernel's search. */
const TERM = /["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)/g;
/** Only letters of scripts that part their words with spaces can make a word longer. */
const LETTER = "(?=[\\0-\\u0dff])[\\p{L}\\p{N}_]";

export interface Term {
  text: string;
  isIn(text: string): boolean;
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function wholePhrase(phrase: string): string {
  const start = new RegExp(`^${LETTER}`, "u").test(phrase) ? `(?<!${LETTER})` : "";
  const end = new RegExp(`${LETTER}$`, "u").test(phrase) ? `(?!${LETTER})` : "";
  return start + phrase.split(/\s+/).map(literal).join("\\s+") + end;
}

/** A word may be part of a longer one, and a quoted phrase may not. */
export function searchTerms(query: string): Term[] {
  return [...query.matchAll(TERM)].flatMap(([, quoted, word]) => {
    const text = word ?? quoted.trim();
    const pattern = new RegExp(word ? literal(word) : wholePhrase(text), "iu");
    return text ? { text, isIn: (whole: string) => pattern.test(whole) } : [];
  });
}
