import assert from "node:assert/strict";
import { test } from "node:test";
import { hexToBytes } from "@noble/hashes/utils.js";
import { Handshake } from "../src/link/handshake";
import { Link } from "../src/link/link";
import type { SocketEvents } from "../src/link/ports";
import { toBase64 } from "../src/protocol/bytes";
import { FakeClock } from "./support/clock";
import { pairing, vectorSpake } from "./support/vectors";

const put = (slot: string, hex: string) => ({ t: "put", box: "ABCDE", slot, body: toBase64(hexToBytes(hex)) });
const PAKE = put("pake", `01${pairing.pA}`);
const CONFIRM = put("confirm", pairing.cA);

function attempt(...frames: object[]) {
  const sent: string[] = [];
  const sockets: SocketEvents[] = [];
  const link = new Link("wss://relay.test/ws", "ABCDE", {
    clock: new FakeClock(),
    dial(_url, events) {
      sockets.push(events);
      return { send: (text) => sent.push(text), close() {} };
    },
  });
  const { agreed } = new Handshake(link, vectorSpake());
  sockets[0]?.opened();
  for (const frame of frames) sockets[0]?.received(JSON.stringify(frame));
  return { agreed, sent, socket: sockets[0] };
}

test("the agent's slots may come in either order, and only the first body of each counts", async () => {
  const forged = put("confirm", pairing.cB);
  for (const frames of [
    [PAKE, CONFIRM],
    [CONFIRM, forged, PAKE],
  ])
    assert.equal((await attempt(...frames).agreed).mailbox, pairing.mailbox);
});

test("a wrong code fails only after the device has put its own confirmation", async () => {
  const { agreed, sent } = attempt(put("confirm", pairing.cB), PAKE);
  await assert.rejects(agreed, /code is wrong/);
  assert.equal(sent.at(-1), JSON.stringify(put("confirm", pairing.cB)));
});

test("each way of failing has its own message", async () => {
  const error = (code: string, box = "ABCDE") => ({ t: "error", code, message: "Too many wrong codes.", box });
  await assert.rejects(attempt(error("nameplate_unknown")).agreed, /No computer is waiting/);
  await assert.rejects(attempt(error("nameplate_gone")).agreed, /expired/);
  await assert.rejects(attempt(error("limit")).agreed, /Too many wrong codes/);
  await assert.rejects(attempt(error("limit", "")).agreed, /Too many wrong codes/);
  await assert.rejects(attempt(put("pake", `02${pairing.pA}`)).agreed, /This app is older/);
  await assert.rejects(attempt(put("pake", `01${"00".repeat(32)}`)).agreed, /never sends/);
  const dropped = attempt(PAKE);
  dropped.socket?.closed();
  await assert.rejects(dropped.agreed, /connection dropped/);
});
