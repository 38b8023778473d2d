/** Search on a stand-alone page, by the rules of the kernel's search for words. */
const TERM = /["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)/g;
const EDGE_PUNCTUATION = /^[,.;:!?¡¿…，。！？、]+|[,.;:!?¡¿…，。！？、]+$/g;
/** Only letters of scripts that part their words with spaces can make a word longer. */
const LETTER = "(?=[\\0-\\u0dff])\\p{L}";
const LETTER_OR_DIGIT = "(?=[\\0-\\u0dff])[\\p{L}\\p{N}]";

export interface Term {
  text: string;
  isIn(text: string): boolean;
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/['’‘ʼ`´]/g, "['’‘ʼ`´]");
}

function patternOf(text: string, isPhrase: boolean): RegExp {
  const joins = isPhrase ? LETTER_OR_DIGIT : LETTER;
  const start = new RegExp(`^${joins}`, "u").test(text) ? `(?<!${joins})` : "";
  const end = isPhrase && new RegExp(`${joins}$`, "u").test(text) ? `(?!${joins})` : "";
  return new RegExp(start + text.split(/\s+/).map(literal).join("\\s+") + end, "iu");
}

/** A word may be the start of a longer one, and a quoted phrase may not. */
export function searchTerms(query: string): Term[] {
  return [...query.matchAll(TERM)].flatMap(([, quoted, word]) => {
    const text = word?.replace(EDGE_PUNCTUATION, "") ?? quoted.trim();
    const pattern = patternOf(text, word === undefined);
    return text ? { text, isIn: (whole: string) => pattern.test(whole) } : [];
  });
}
