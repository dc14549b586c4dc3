import { reveal } from "./segments";

/** Text from an agent: never markup, and with nothing in it unseen. */
export function Text({ children, code = false }: { children: string; code?: boolean }) {
  const pieces = reveal(children, code).map(({ text, hidden }) => (hidden ? <mark>{text}</mark> : text));
  // Isolated, so that a right-to-left name cannot reorder the app's own words around it.
  return code ? pieces : <bdi>{pieces}</bdi>;
}
