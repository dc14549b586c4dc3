"""A TCP proxy on loopback that can delay its connections, or let them go silent without closing."""

import asyncio
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, port, round_trip=0.0):
        self.target, self._port, self._delay = f"http://127.0.0.1:{port}", port, round_trip / 2
        self.swallowed = self._era = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._server = self._run(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def silence(self):
        """From now on the connections already open pass nothing, not even their end. New ones work."""
        self._era += 1

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _close(self):
        self._server.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, near_reader, near_writer):
        era, writers = self._era, [near_writer]
        with suppress(OSError, asyncio.CancelledError):
            await asyncio.sleep(2 * self._delay)  # TCP's own handshake.
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            writers.append(far_writer)
            await asyncio.gather(self._pass(near_reader, far_writer, era), self._pass(far_reader, near_writer, era))
            await asyncio.sleep(self._delay)
        for writer in writers:
            writer.close()

    async def _pass(self, reader, writer, era):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                if era == self._era:
                    self._loop.call_later(self._delay, writer.write, data)
                else:
                    self.swallowed += len(data)
        if era == self._era:
            self._loop.call_later(self._delay, writer.close)
