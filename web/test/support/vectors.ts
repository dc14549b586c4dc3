import { readFileSync } from "node:fs";
import { ephemeral, Spake2 } from "../../src/protocol/spake2";

/** The file that the Python side is tested against too. */
export const vectors = JSON.parse(readFileSync(new URL("../../../tests/wire-vectors.json", import.meta.url), "utf8"));
export const { pairing, signing } = vectors;

export const vectorSpake = () => new Spake2(pairing.code, ephemeral(BigInt(`0x${pairing.y}`)));
