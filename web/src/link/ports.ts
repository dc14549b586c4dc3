/** What the link needs of the world. The browser's are in platform/, and the tests bring their own. */

export type Cancel = () => void;

export interface Clock {
  now(): number;
  after(ms: number, run: () => void): Cancel;
}

export interface Socket {
  send(text: string): void;
  close(): void;
}

export interface SocketEvents {
  opened(): void;
  received(text: string): void;
  closed(): void;
}

/** Reports no event before it has returned. */
export type Dial = (url: string, events: SocketEvents) => Socket;

export interface Network {
  dial: Dial;
  clock: Clock;
}
