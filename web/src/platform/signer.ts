/** The device's signing key: non-extractable WebCrypto where it can be kept, @noble where not. */
import { p256 } from "@noble/curves/nist.js";
import { fromBase64, toBase64 } from "../protocol/bytes";
import type { Signer } from "../store/context";
import { keyOf, parseSaved, type RecordOf } from "../store/records";
import type { Opened } from "./storage";

type SigningKey = RecordOf<"signingKey">;

const KEY = keyOf("signingKey");

export function signerOf({ publicKey, secret }: SigningKey): Signer {
  return {
    publicKey,
    async sign(message) {
      if (typeof secret === "string") return p256.sign(message, fromBase64(secret));
      const algorithm = { name: "ECDSA", hash: "SHA-256" };
      return new Uint8Array(await crypto.subtle.sign(algorithm, secret, message as Uint8Array<ArrayBuffer>));
    },
  };
}

export function plainKey(): SigningKey {
  const secret = p256.utils.randomSecretKey();
  return { publicKey: toBase64(p256.getPublicKey(secret, false)), secret: toBase64(secret) };
}

export async function webCryptoKey(): Promise<SigningKey> {
  const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
  const publicKey = toBase64(new Uint8Array(await crypto.subtle.exportKey("raw", pair.publicKey)));
  return { publicKey, secret: pair.privateKey };
}

/** Some browsers store a CryptoKey and read back nothing, so it is trusted only after it has signed. */
async function keptWebCryptoKey({ place, storage }: Opened): Promise<SigningKey | undefined> {
  if (place === "localStorage") return undefined;
  try {
    const key = await webCryptoKey();
    if (place === "memory") return key;
    await storage.write(KEY, key);
    const [kept] = parseSaved(await storage.read()).signingKey;
    if (kept) await signerOf(kept).sign(new Uint8Array(1));
    return kept;
  } catch {
    return undefined;
  }
}

export async function loadSigner(opened: Opened): Promise<Signer> {
  const kept = opened.saved.signingKey[0] ?? (await keptWebCryptoKey(opened));
  if (kept) return signerOf(kept);
  const key = plainKey();
  await opened.storage.write(KEY, key);
  return signerOf(key);
}
