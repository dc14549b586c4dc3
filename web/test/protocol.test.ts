import assert from "node:assert/strict";
import { test } from "node:test";
import { ed25519 } from "@noble/curves/ed25519.js";
import { p256 } from "@noble/curves/nist.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import { plainKey, signerOf, webCryptoKey } from "../src/platform/signer";
import { hashQuestion, signedBytes } from "../src/protocol/answers";
import { fromBase64, fromUtf8, toBase64, toHex, toUtf8 } from "../src/protocol/bytes";
import { codeProblem, symbolsOf } from "../src/protocol/code";
import { Point } from "../src/protocol/group";
import { paddedLength, seal, unseal } from "../src/protocol/sealing";
import { pairing, signing, vectorSpake, vectors } from "./support/vectors";

const keyOf = (sender: string) => hexToBytes(pairing[`${sender}_key`]);

test("a code is read whatever its case, spaces and dashes", () => {
  for (const [typed, symbols] of Object.entries<string>(vectors.codes.valid)) {
    assert.equal(symbolsOf(typed), symbols);
    assert.equal(codeProblem(symbols), undefined);
  }
  for (const typed of [...vectors.codes.invalid, "ABCDL-23456"])
    assert.match(codeProblem(symbolsOf(typed)) ?? "", /^A code/);
});

test("the group is noble's own ed25519", () => assert.deepEqual(Point.CURVE(), ed25519.Point.CURVE()));

test("the exchange gives the share, confirmations and keys of the vectors", () => {
  const agreed = vectorSpake().finish(hexToBytes(pairing.pA));
  assert.deepEqual(
    [vectorSpake().share, agreed.agentConfirm, agreed.deviceConfirm, agreed.agentKey, agreed.deviceKey].map(toHex),
    [pairing.pB, pairing.cA, pairing.cB, pairing.agent_key, pairing.device_key],
  );
  assert.equal(agreed.mailbox, pairing.mailbox);
});

for (const [what, share] of Object.entries<string>(vectors.bad_shares))
  test(`a share that is ${what} is refused`, () => assert.throws(() => vectorSpake().finish(hexToBytes(share))));

test("lengths are padded as in the vectors", () => {
  for (const [length, padded] of vectors.padding) assert.equal(paddedLength(length), padded);
});

test("sealing gives the bodies of the vectors, and they open again", () => {
  for (const { sender, slot, version, text, nonce, body } of vectors.sealed) {
    assert.equal(seal(keyOf(sender), slot, { version, json: toUtf8(text) }, hexToBytes(nonce)), body);
    const opened = unseal(keyOf(sender), slot, body);
    assert.deepEqual(opened && [opened.version, fromUtf8(opened.json)], [version, text]);
  }
});

test("a body that is moved, reflected, altered or cut does not open", () => {
  const { slot, body } = vectors.sealed.find(({ sender }: { sender: string }) => sender === "agent");
  const altered = toBase64(fromBase64(body).map((byte, index) => (index === 500 ? byte ^ 1 : byte)));
  assert.equal(unseal(keyOf("agent"), "machine", body), undefined);
  assert.equal(unseal(keyOf("device"), slot, body), undefined);
  for (const bad of [altered, body.slice(0, 40), "", "not base64"])
    assert.equal(unseal(keyOf("agent"), slot, bad), undefined);
});

test("an answer is signed over the bytes of the vectors", () => {
  for (const answer of signing.answers) {
    const signed = signedBytes(pairing.mailbox, signing.question_id, hashQuestion(toUtf8(signing.question)), answer);
    assert.equal(toHex(signed), answer.signed);
    assert.ok(p256.verify(hexToBytes(answer.signature), signed, hexToBytes(signing.public_key), { lowS: false }));
  }
});

test("either kind of key makes signatures that the other library accepts", async () => {
  const message = toUtf8("yes");
  const web = await webCryptoKey();
  assert.equal((web.secret as CryptoKey).extractable, false);
  assert.ok(p256.verify(await signerOf(web).sign(message), message, fromBase64(web.publicKey), { lowS: false }));

  const plain = plainKey();
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", fromBase64(plain.publicKey), algorithm, false, ["verify"]);
  const signature = Uint8Array.from(await signerOf(plain).sign(message));
  assert.ok(await crypto.subtle.verify(algorithm, key, signature, Uint8Array.from(message)));
});
