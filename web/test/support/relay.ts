import type { Dial, SocketEvents } from "../../src/link/ports";
import type { ClientFrame, RelayFrame } from "../../src/protocol/frames";
import type { FakeClock } from "./clock";

export interface AgentSide {
  slots: Map<string, string>;
  heard(slot: string, body: string | undefined): void;
}

/** One mailbox of a relay, with the device on a slow socket and the agent joined directly. */
export class FakeRelay {
  /** All that ever passed, in either direction, for a liar to use. */
  readonly seen: { slot: string; body: string }[] = [];
  readonly deviceSlots = new Map<string, string>();
  reachable = true;
  /** The `limit` message with which puts are refused. */
  full = "";
  delay = () => 1;

  private agentSlots?: Map<string, string>;
  private agent?: AgentSide;
  private wire?: { events: SocketEvents; opened: boolean; silent: boolean; due: number };

  constructor(
    private readonly clock: FakeClock,
    private readonly box: string,
  ) {}

  readonly dial: Dial = (_url, events) => {
    const wire = { events, opened: false, silent: false, due: 0 };
    this.wire = wire;
    this.later(() => (this.reachable ? events.opened() : this.dropLink()));
    return {
      send: (text) => this.wire === wire && this.later(() => this.handle(JSON.parse(text))),
      close: () => {
        if (this.wire === wire) this.wire = undefined;
      },
    };
  };

  dropLink(): void {
    const wire = this.wire;
    this.wire = undefined;
    wire?.events.closed();
  }

  /** The socket stays open, and carries nothing more. */
  silenceLink(): void {
    if (this.wire) this.wire.silent = true;
  }

  restart(): void {
    this.dropLink();
    this.deviceSlots.clear();
    this.agentSlots = this.agent = undefined;
  }

  agentOpens(agent: AgentSide): void {
    this.agent = agent;
    this.agentSlots = new Map();
    this.tell({ t: "peer", box: this.box, online: true, slots: [...agent.slots.keys()] });
    for (const [slot, body] of [...agent.slots]) this.agentPuts(slot, body);
    for (const [slot, body] of this.deviceSlots) agent.heard(slot, body);
  }

  agentLeaves(): void {
    this.agent = undefined;
    this.tell({ t: "peer", box: this.box, online: false, slots: null });
  }

  agentPuts(slot: string, body: string | undefined): void {
    if (!this.agent) return;
    if (body) this.agentSlots?.set(slot, body);
    else this.agentSlots?.delete(slot);
    this.forge(slot, body);
  }

  /** Tells the device of a slot, whether or not it is so. */
  forge(slot: string, body: string | undefined): void {
    if (body) this.seen.push({ slot, body });
    this.tell(body ? { t: "put", box: this.box, slot, body } : { t: "del", box: this.box, slot });
  }

  tell(frame: RelayFrame): void {
    const wire = this.wire;
    if (wire?.opened) this.later(() => wire.events.received(JSON.stringify(frame)));
  }

  /** In order, and lost if the socket goes first. */
  private later(run: () => void): void {
    const wire = this.wire;
    if (!wire) return;
    wire.due = Math.max(wire.due, this.clock.now() + this.delay());
    this.clock.after(wire.due - this.clock.now(), () => this.wire === wire && !wire.silent && run());
  }

  private handle(frame: ClientFrame): void {
    const { box } = this;
    if (frame.t === "ping") this.tell({ t: "pong", n: frame.n });
    else if (frame.t === "del") this.devicePuts(frame.slot, undefined);
    else if (frame.t === "put" && !this.full) this.devicePuts(frame.slot, frame.body);
    else if (frame.t === "put") this.tell({ t: "error", code: "limit", message: this.full, box, slot: frame.slot });
    else if (frame.t === "open" && this.wire) {
      this.wire.opened = true;
      for (const slot of this.deviceSlots.keys()) if (!frame.slots.includes(slot)) this.devicePuts(slot, undefined);
      const slots = this.agentSlots && [...this.agentSlots.keys()];
      this.tell({ t: "peer", box, online: this.agent !== undefined, slots });
      for (const [slot, body] of this.agentSlots ?? []) this.forge(slot, body);
    }
  }

  private devicePuts(slot: string, body: string | undefined): void {
    if (body) this.deviceSlots.set(slot, body);
    else this.deviceSlots.delete(slot);
    if (body) this.seen.push({ slot, body });
    this.agent?.heard(slot, body);
  }
}
