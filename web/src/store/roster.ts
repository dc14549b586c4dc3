import type { Machine } from "./machine";
import type { Ask } from "./queue";

export interface Caller {
  key: string;
  id: string;
  name: string;
  machine: Machine;
  connected: boolean;
  waiting: number;
}

/** Who is connected or has a question waiting. Kept in order as it changes, so reading the front is cheap. */
export class Roster {
  private readonly needy = new Map<string, Caller>();
  private readonly quiet = new Map<string, Caller>();

  get size(): number {
    return this.needy.size + this.quiet.size;
  }

  /** Those who need the user come first, the longest waiting at the front. */
  front(limit: number): Caller[] {
    const callers: Caller[] = [];
    for (const group of [this.needy, this.quiet]) {
      for (const caller of group.values()) {
        if (callers.length === limit) return callers;
        callers.push(caller);
      }
    }
    return callers;
  }

  connect(machine: Machine, id: string, name: string): void {
    this.file(Object.assign(this.find(machine, id), { name, connected: true }));
  }

  disconnect(machine: Machine, id: string): void {
    this.file(Object.assign(this.find(machine, id), { connected: false }));
  }

  count({ machine, question }: Ask, change: number): void {
    const caller = this.find(machine, question.caller_id);
    caller.name ||= question.caller;
    caller.waiting += change;
    this.file(caller);
  }

  dropMachine(machine: Machine): void {
    for (const caller of this.quiet.values()) if (caller.machine === machine) this.quiet.delete(caller.key);
  }

  private find(machine: Machine, id: string): Caller {
    const key = `${machine.id}/${id}`;
    return this.needy.get(key) ?? this.quiet.get(key) ?? { key, id, name: "", machine, connected: false, waiting: 0 };
  }

  private file(caller: Caller): void {
    if (caller.waiting) this.needy.set(caller.key, caller);
    else this.needy.delete(caller.key);
    if (caller.connected && !caller.waiting) this.quiet.set(caller.key, caller);
    else this.quiet.delete(caller.key);
  }
}
