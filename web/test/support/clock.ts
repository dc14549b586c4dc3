import type { Clock } from "../../src/link/ports";

/** Lets every promise that can settle do so. */
export const flush = () => new Promise((resolve) => setImmediate(resolve));

export class FakeClock implements Clock {
  time = 1_800_000_000_000;
  private timers: { at: number; run(): void }[] = [];

  now(): number {
    return this.time;
  }

  after(ms: number, run: () => void): () => void {
    const timer = { at: this.time + ms, run };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => {
      this.timers = this.timers.filter((other) => other !== timer);
    };
  }

  async advance(ms: number): Promise<void> {
    const end = this.time + ms;
    await flush();
    for (let timer = this.timers[0]; timer && timer.at <= end; timer = this.timers[0]) {
      this.timers.shift();
      this.time = Math.max(this.time, timer.at);
      timer.run();
      await flush();
    }
    this.time = end;
  }
}

/** A Lehmer generator: enough to make a schedule repeatable. */
export function seeded(seed: number) {
  let state = (seed * 7919 + 104_729) % 2_147_483_647;
  const below = (limit: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return Math.floor((state / 2_147_483_647) * limit);
  };
  return { below, pick: <T>(from: T[]): T | undefined => from[below(from.length)] };
}
