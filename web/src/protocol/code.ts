const CODE_LENGTH = 10;
const NAMEPLATE_LENGTH = 5;
const NOT_A_SYMBOL = /[^2-9A-HJKMNP-Z]/u;

/** What was typed or pasted, without case, white space, dashes or invisible characters. */
export function symbolsOf(typed: string): string {
  return typed
    .normalize("NFKC")
    .replace(/[\s\p{Dash}\p{Cf}]/gu, "")
    .toUpperCase();
}

/** Why these symbols are not a code, if they are not. */
export function codeProblem(symbols: string): string | undefined {
  const stray = symbols.match(NOT_A_SYMBOL);
  if (stray) return `A code never has “${stray[0]}” in it. It uses letters and digits, but not I, L, O, 0 or 1.`;
  if (symbols.length !== CODE_LENGTH)
    return `A code has ${CODE_LENGTH} letters and digits, and this has ${symbols.length}.`;
  return undefined;
}

export const nameplateOf = (symbols: string): string => symbols.slice(0, NAMEPLATE_LENGTH);

export const isNameplate = (text: string): boolean => text.length === NAMEPLATE_LENGTH && !NOT_A_SYMBOL.test(text);
