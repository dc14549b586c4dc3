"""Keeps visitors out of the log.

Libraries put addresses in their messages and in each line's prefix, and an exception's text can quote whatever
it choked on. So only lines written by us and by twistd pass; of anything else, only where it came from is kept.
"""

from pathlib import Path
from typing import Any

from twisted.logger import ILogObserver, LogLevel, globalLogPublisher
from zope.interface import implementer

_OURS = ("askahuman.", "twisted.scripts.", "twisted.application.")
_SERIOUS = (LogLevel.warn, LogLevel.error, LogLevel.critical)


def scrub_the_log() -> None:
    """Call it before logging begins: observers run in order, and later ones see the event as this one left it."""
    globalLogPublisher.addObserver(_Scrubber())


@implementer(ILogObserver)
class _Scrubber:
    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, event: dict[str, Any]) -> None:
        source = event.get("log_namespace", "")
        if source.startswith(_OURS) and "log_failure" not in event:
            event["log_system"] = "relay"
            return
        text = _without_values(event, source)
        kept: dict[str, Any] = {
            name: event[name] for name in ("log_time", "log_level", "log_namespace") if name in event
        }
        event.clear()
        event.update(kept)  # With no format, an event prints nothing.
        if text and text not in self._said:  # Once each, so that no visitor can fill the disk.
            self._said.add(text)
            event.update(log_format="{text}", text=text, log_system="relay")


def _without_values(event: dict[str, Any], source: str) -> str:
    if failure := event.get("log_failure") or event.get("failure"):
        calls = " > ".join(f"{Path(file).name}:{line}" for _, file, line, *_ in failure.frames)
        return f"Unexpected {failure.type.__name__} at {calls or source}. Its text is withheld."
    if str(event.get("log_format")).startswith("EMFILE"):
        return "Out of open files, so visitors are turned away. Raise the hard limit (ulimit -Hn, LimitNOFILE)."
    if event.get("log_level") in _SERIOUS:
        return f"A warning from {source}. Its text is withheld."
    return ""
