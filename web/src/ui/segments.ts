/** Cuts an agent's text into the pieces that are drawn differently. */

/** In a command, anything that takes no room, moves the cursor, reorders text or passes for a space. */
const HIDDEN_IN_CODE = /((?:(?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{DI}\u2800])+)/u;
/** In prose, the joiners, marks and selectors that scripts and emoji need are left to do their work. */
const HIDDEN_IN_PROSE =
  /((?:(?![\n\t\u061c\u200c-\u200f]|\r\n|(?<=[^\p{DI}])[\ufe0e\ufe0f]|(?<=\u{1f3f4}[\u{e0061}-\u{e007a}]{0,5})[\u{e0061}-\u{e007a}]{0,5}\u{e007f})[\p{Cc}\p{DI}\u2028\u2029])+)/u;

export interface Piece {
  text: string;
  hidden: boolean;
}

const codePoint = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

/** Hidden characters come back as their code points. */
export function reveal(text: string, code: boolean): Piece[] {
  return text
    .split(code ? HIDDEN_IN_CODE : HIDDEN_IN_PROSE)
    .map((part, index) =>
      index % 2 ? { text: [...part].map(codePoint).join(" "), hidden: true } : { text: part, hidden: false },
    )
    .filter((piece) => piece.text);
}

export interface Run {
  kind: "plain" | "added" | "removed" | "header";
  text: string;
}

function kindOf(line: string): Run["kind"] {
  if (/^(@@|diff --git |(\+\+\+|---) ([ab]?\/))/.test(line)) return "header";
  if (line.startsWith("+")) return "added";
  return line.startsWith("-") ? "removed" : "plain";
}

/** Neighbouring lines of one kind, with their line ends. A list of flags or bullets is not a diff. */
export function diffRuns(detail: string): Run[] {
  const isDiff = /^(@@ |\+\+\+ )/m.test(detail) || (/^\+/m.test(detail) && /^-/m.test(detail));
  if (!isDiff) return [{ kind: "plain", text: detail }];
  const runs: Run[] = [];
  for (const line of detail.match(/[^\n]*\n|[^\n]+/g) ?? []) {
    const kind = kindOf(line);
    const last = runs.at(-1);
    if (last?.kind === kind) last.text += line;
    else runs.push({ kind, text: line });
  }
  return runs;
}
