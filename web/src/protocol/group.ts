import { edwards } from "@noble/curves/abstract/edwards.js";

const p = 2n ** 255n - 19n;

/**
 * The group edwards25519, with the parameters of RFC 7748. noble's ready-made `ed25519` is the same
 * group, but brings EdDSA and SHA-512 along, which the app has no use or room for.
 */
export const Point = edwards({
  p,
  n: 2n ** 252n + 0x14def9dea2f79cd65812631a5cf5d3edn,
  h: 8n,
  a: p - 1n,
  d: 0x52036cee2b6ffe738cc740797779e89800700a4d4141d8ab75eb4dca135978a3n,
  Gx: 0x216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51an,
  Gy: 0x6666666666666666666666666666666666666666666666666666666666666658n,
});
