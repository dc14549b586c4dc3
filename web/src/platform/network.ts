import type { Network } from "../link/ports";

export const network: Network = {
  clock: {
    now: Date.now,
    after(ms, run) {
      const timer = setTimeout(run, ms);
      return () => clearTimeout(timer);
    },
  },

  dial(url, events) {
    try {
      const socket = new WebSocket(url);
      socket.onopen = events.opened;
      socket.onmessage = ({ data }) => events.received(data);
      socket.onclose = events.closed;
      return socket;
    } catch {
      // Some browsers throw, rather than close, on an address that the page's policy forbids.
      setTimeout(events.closed);
      return { send() {}, close() {} };
    }
  },
};
