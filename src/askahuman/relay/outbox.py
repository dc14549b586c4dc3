"""What waits for a reader that cannot keep up.

A slot waits as its name and is looked up when its turn comes. So a slow reader pins no body in memory, and
skips straight to the latest one.
"""

from collections import OrderedDict

from askahuman.protocol import frames
from askahuman.relay.boxes import SLOT_COST, Half


class Outbox:
    __slots__ = ("_queue", "size")

    def __init__(self) -> None:
        self._queue: OrderedDict[object, bytes | tuple[str, Half, str]] = OrderedDict()
        self.size = 0

    def __bool__(self) -> bool:
        return bool(self._queue)

    def add_frame(self, frame: bytes) -> None:
        self._queue[object()] = frame
        self.size += len(frame) + SLOT_COST

    def add_slot(self, box: str, half: Half, slot: str) -> None:
        if (key := (box, slot)) not in self._queue:
            self.size += SLOT_COST
        self._queue[key] = (box, half, slot)
        self._queue.move_to_end(key)  # It must follow any `peer` frame that does not name it.

    def pop(self) -> bytes:
        _, item = self._queue.popitem(last=False)
        self.size -= SLOT_COST
        if isinstance(item, bytes):
            self.size -= len(item)
            return item
        return latest(*item)


def latest(box: str, half: Half, slot: str) -> bytes:
    return half.slots.get(slot) or frames.encode(frames.Del(box, slot))
