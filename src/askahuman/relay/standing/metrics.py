"""Counts for Prometheus, in its text format. Nothing here is about any one visitor or mailbox."""

from twisted.web.resource import Resource
from twisted.web.server import Request, Site

from askahuman.relay.boxes import Boxes
from askahuman.relay.http import guarded_site


def build_metrics_site(boxes: Boxes) -> Site:
    return guarded_site(_Metrics(boxes), boxes)


class _Metrics(Resource):
    isLeaf = True

    def __init__(self, boxes: Boxes) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._boxes = boxes

    def render_GET(self, request: Request) -> bytes:
        request.setHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        if request.path != b"/metrics":
            request.setResponseCode(404)
            return b"Not found. The metrics are at /metrics.\n"
        boxes, counts = self._boxes, self._boxes.counts
        refusals = {
            f'{{limit="{name.removeprefix("refused:")}"}}': count
            for name, count in counts.items()
            if name.startswith("refused:")
        }
        families = [
            _family("connections", "WebSockets open.", {"": counts["connections"]}),
            _family("mailboxes", "Mailboxes held.", {"": len(boxes.mailboxes)}),
            _family("nameplates", "Pairings under way.", {"": len(boxes.nameplates)}),
            _family("held_bytes", "Bytes counted against --total-bytes.", {"": boxes.total.used}),
            _family("capacity_bytes", "The value of --total-bytes.", {"": boxes.total.capacity}),
            _family("frames_total", "Frames received.", {"": counts["frames"]}),
            _family("evictions_total", "Abandoned mailboxes dropped to make room.", {"": counts["evictions"]}),
            _family("refusals_total", "Refusals, by the limit that was reached.", refusals),
        ]
        return "".join(families).encode()


def _family(name: str, about: str, samples: dict[str, int]) -> str:
    name, kind = f"askahuman_{name}", "counter" if name.endswith("_total") else "gauge"
    values = "".join(f"{name}{labels} {value}\n" for labels, value in samples.items())
    return f"# HELP {name} {about}\n# TYPE {name} {kind}\n{values}"
