"""`python -m bench.relay` prints a Markdown table. It needs Linux and magic-wormhole-mailbox-server."""

import gc
import importlib.util
import random
import resource
import statistics
import sys
import time
from collections import deque
from contextlib import ExitStack, closing

from bench.relay.crowd import CONNECTING_AT_ONCE, Crowd
from bench.relay.servers import FRAME_BYTES, Bare, Relay, Wormhole
from bench.rig import cpu_ms, pss_mb

IDLE = 5_000
MANY = 15_000
ROUND_TRIPS_PER_S = 500
ROUND_TRIPS_FOR_S = 30  # Long enough for the relay to ping every connection meanwhile.


def crowd_of(stack, kind, count):
    server = stack.enter_context(kind.running())
    return stack.enter_context(closing(Crowd(server))).connect(count)


def idle(kind):
    """Kilobytes per idle connection, and connections made a second."""
    with ExitStack() as stack:
        crowd = crowd_of(stack, kind, 100)
        memory, start = pss_mb(crowd.server.pid), time.perf_counter()
        crowd.connect(100 + IDLE)
        seconds = time.perf_counter() - start
        return (pss_mb(crowd.server.pid) - memory) * 1_000 / IDLE, IDLE / seconds


def rallies(contenders, messages):
    """For each (crowd, slots): microseconds of server CPU a message, and messages a second.

    They take turns, so that a busy moment on the machine does not fall on one alone.
    """
    samples = [[] for _ in contenders]
    for _ in range(7):
        for (crowd, slots), taken in zip(contenders, samples, strict=True):
            cpu, start = cpu_ms(crowd.server.pid), time.perf_counter()
            crowd.rally(messages, slots)
            seconds = time.perf_counter() - start
            taken.append(((cpu_ms(crowd.server.pid) - cpu) * 1_000 / messages, messages / seconds))
    return [tuple(map(statistics.median, zip(*taken, strict=True))) for taken in samples]


def side_by_side():
    kinds = (Relay, Bare, Wormhole)
    memory, connecting = zip(*map(idle, kinds), strict=True)
    with ExitStack() as stack:
        cpu, rate = zip(*rallies([(crowd_of(stack, kind, 200), 1) for kind in kinds], 5_000), strict=True)

    yield f"memory per idle connection, of {IDLE:,}", *(f"{each:.1f} kB" for each in memory), "15 kB"
    target = f"at most 1.25 times bare: {cpu[0] / cpu[1]:.2f}"
    yield f"CPU per {FRAME_BYTES}-byte frame", *(f"{each:.0f} µs" for each in cpu), target
    for what, figures in (("connections made a second", connecting), ("messages a second, in 100 pairs", rate)):
        target = f"at least 2 times Wormhole: {figures[0] / figures[2]:.1f}"
        yield what, *(f"{each:,.0f}" for each in figures), target


def slots():
    with ExitStack() as stack:
        contenders = [(crowd_of(stack, Relay, 40), count) for count in (1, 100, 1_000)]
        for crowd, count in contenders:
            crowd.rally(40 * count, count)
        cpu = [each for each, _ in rallies(contenders, 5_000)]
    measured = ", ".join(f"{each:.0f}" for each in cpu)
    yield "CPU per frame with 1, 100 and 1,000 slots", f"{measured} µs", "", "", f"flat: {cpu[2] / cpu[0]:.2f}"


def round_trips(crowd):
    """Agent to device and back, in milliseconds from when each was due, so that a stall counts for all it delays."""
    due, samples, rng = {end: deque() for end in crowd.ends[::2]}, [], random.Random(0)

    def on_message(end):
        if end.side == "device":
            end.say()
        else:
            samples.append((time.perf_counter() - due[end].popleft()) * 1_000)

    crowd.on_message, start = on_message, time.perf_counter()
    agents = rng.choices(list(due), k=ROUND_TRIPS_PER_S * ROUND_TRIPS_FOR_S)
    for number, agent in enumerate(agents):
        due[agent].append(when := start + number / ROUND_TRIPS_PER_S)
        while time.perf_counter() < when:
            crowd.poll(0)
        agent.say()
    crowd.run_until(lambda: len(samples) == len(agents))
    return samples


def many():
    with Relay.running() as relay:
        with closing(Crowd(relay)) as crowd:
            samples, memory = round_trips(crowd.connect(MANY)), pss_mb(relay.pid)
            killed = time.perf_counter()
            relay.process.kill()
            relay.process.wait()
        with closing(Crowd(relay.start())) as crowd:
            crowd.on_ready = lambda end: end.say()
            crowd.connect(MANY).run_until(lambda: crowd.heard == MANY)
            back = time.perf_counter() - killed

    cuts = statistics.quantiles(samples, n=100)
    measured = f"median {cuts[49]:.2f} ms, p99 {cuts[98]:.1f} ms, worst {max(samples):.0f} ms"
    yield f"{MANY:,} connections: a round trip, at {ROUND_TRIPS_PER_S} a second", measured, "", "", ""
    yield f"{MANY:,} connections: the whole process", f"{memory:.0f} MB", "", "", ""
    what = (
        f"{MANY:,} connections: `kill -9` until each has its peer's slot again, {CONNECTING_AT_ONCE:,} dialling at once"
    )
    yield what, f"{back:.1f} s", "", "", ""


def main():
    if not importlib.util.find_spec("wormhole_mailbox_server"):
        sys.exit("This compares with another server. Run: pip install magic-wormhole-mailbox-server")
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < MANY + 100:
        sys.exit(f"This needs {MANY + 100} open files, and `ulimit -Hn` is {hard}.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    gc.disable()  # Our own pauses would be counted as the server's.
    print("| what | askahuman | bare Autobahn | Wormhole's mailbox server | target |\n|---|---|---|---|---|")
    for section in (side_by_side, slots, many):
        for row in section():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
