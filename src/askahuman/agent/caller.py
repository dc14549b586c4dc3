"""One caller's questions, including those that it has had to stop waiting for.

The agent stores no question. The caller's own process keeps a note on each and hands the notes back after a
restart, so that a question keeps its id, its start time and its place.

Invariant: one answer never satisfies two calls. A question has at most one call waiting on it, and is
forgotten, note first, before its result is given to that call.
"""

from collections.abc import Callable
from typing import Annotated

import msgspec
from attrs import define
from twisted.internet.defer import Deferred

from askahuman.agent.arguments import Request
from askahuman.agent.core import Agent
from askahuman.agent.desk import Ticket
from askahuman.agent.timer import Timer
from askahuman.client.errors import AskError, NotPaired, Withdrawn
from askahuman.protocol.messages import Answer, Question

Id = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Time = Annotated[int, msgspec.Meta(ge=0, lt=2**52)]
Result = dict[str, bool | str]

PARKED_S = 120


class StillWaiting(AskError):
    code = "still_waiting"


class Stamp(msgspec.Struct, frozen=True):
    """Given to a call by the caller's process, and the same when the call is replayed."""

    id: Id
    at: Time


class Parked(msgspec.Struct, frozen=True):
    request: Request
    asked_at: Time
    name: str
    call: str = ""  # The call that has taken the question up again, if one has.


class Note(msgspec.Struct, frozen=True):
    held: bool = False
    received: bool = False
    parked: Parked | None = None


@define(eq=False)
class _Asking:
    request: Request
    ticket: Ticket
    timer: Timer
    parked: Parked | None = None
    waiting: Deferred[Result] | None = None
    result: Answer | AskError | None = None


class Caller:
    def __init__(
        self,
        agent: Agent,
        caller_id: str,
        notes: dict[str, Note],
        keep: Callable[[str, Note | None], None],
        start_pairing: Callable[[], None] | None = None,
    ) -> None:
        self.agent, self.start_pairing = agent, start_pairing
        self._id, self._notes, self._keep = caller_id, notes, keep
        self._asking: dict[str, _Asking] = {}
        self._parked: dict[Request, list[_Asking]] = {}
        for question_id, note in list(notes.items()):
            if note.parked:
                self._restore(question_id, note.parked)

    def introduce(self, name: str) -> None:
        self.agent.arrive(self._id, name)

    def ask(self, request: Request, stamp: Stamp, name: str, max_wait: float = 0, key: str = "") -> Deferred[Result]:
        """Fires with the result, or fails with an AskError. Cancelling it withdraws the question."""
        self.introduce(name)
        taken = self._take_up(request, stamp)
        asking = taken or self._new(request, stamp, name, key)
        waiting = asking.waiting = Deferred(lambda _: self._withdraw(asking))
        if max_wait:
            left = min(stamp.at / 1000 + max_wait - self.agent.clock.seconds(), max_wait)
            asking.timer.start(left, lambda: self._stop_waiting(asking))
        if not taken:
            self._open(asking)
        elif asking.result:
            self._ended(asking, asking.result)
        return waiting

    def leave(self) -> None:
        for asking in list(self._asking.values()):
            self._withdraw(asking)
        self.agent.depart(self._id)

    def _new(self, request: Request, stamp: Stamp, name: str, key: str = "") -> _Asking:
        fields = msgspec.structs.asdict(request)
        expires_in_s = fields.pop("expires_in_s")
        question = Question(
            stamp.id, self._id, name, stamp.at, expires_in_s and stamp.at + expires_in_s * 1000, **fields
        )
        note = self._notes.pop(stamp.id, Note())
        ticket = Ticket(
            question,
            lambda result: self._ended(asking, result),
            lambda: self._note(asking),
            key,
            note.held,
            note.received,
        )
        asking = _Asking(request, ticket, Timer(self.agent.clock))
        return asking

    def _open(self, asking: _Asking) -> None:
        agent = self.agent
        if not agent.devices and (agent.store.unreadable or not self.start_pairing):
            self._ended(asking, NotPaired(agent.store.unreadable or "No device is paired. Run `askahuman pair`."))
            return
        self._asking[asking.ticket.question.id] = asking
        agent.desk.open(asking.ticket)
        if not agent.devices and self.start_pairing:
            self.start_pairing()

    def _restore(self, question_id: str, parked: Parked) -> None:
        asking = self._new(parked.request, Stamp(question_id, parked.asked_at), parked.name)
        self._park(asking, parked.call)
        self._open(asking)

    def _take_up(self, request: Request, stamp: Stamp) -> _Asking | None:
        candidates = self._parked.get(request, []) if stamp.id not in self._notes else []
        for call in (stamp.id, ""):
            for asking in candidates:
                if asking.parked and asking.parked.call == call:
                    self._unpark(asking)
                    asking.parked = msgspec.structs.replace(asking.parked, call=stamp.id)
                    self._note(asking)
                    return asking
        return None

    def _stop_waiting(self, asking: _Asking) -> None:
        waiting, asking.waiting = asking.waiting, None
        self._park(asking)
        self._note(asking)
        assert waiting
        pairing = "" if self.agent.devices else " They must first pair a device, with the code on their screen."
        waiting.errback(StillWaiting(f"The human has not answered yet.{pairing}"))

    def _park(self, asking: _Asking, call: str = "") -> None:
        question = asking.ticket.question
        asking.parked = Parked(asking.request, question.asked_at, question.caller, call)
        self._parked.setdefault(asking.request, []).append(asking)
        asking.timer.start(PARKED_S, lambda: self._withdraw(asking))

    def _unpark(self, asking: _Asking) -> None:
        asking.timer.stop()
        if asking in (parked := self._parked.get(asking.request, [])):
            parked.remove(asking)
            if not parked:
                del self._parked[asking.request]

    def _ended(self, asking: _Asking, result: Answer | AskError) -> None:
        asking.result = result
        if waiting := asking.waiting:
            self._forget(asking)
            if isinstance(result, Answer):
                waiting.callback(_result(result))
            else:
                waiting.errback(result)

    def _withdraw(self, asking: _Asking) -> None:
        self._forget(asking)
        self.agent.desk.fail(asking.ticket, Withdrawn("The caller stopped waiting."))

    def _forget(self, asking: _Asking) -> None:
        asking.waiting = None
        self._unpark(asking)
        self._asking.pop(asking.ticket.question.id, None)
        self._keep(asking.ticket.question.id, None)

    def _note(self, asking: _Asking) -> None:
        ticket = asking.ticket
        self._keep(ticket.question.id, Note(ticket.held, ticket.received, asking.parked))


def _result(answer: Answer) -> Result:
    result: Result = {"approved": answer.verdict == "approve"}
    if answer.verdict in ("choice", "text"):
        result = {answer.verdict: answer.value}
    return result | {"note": answer.note} if answer.note else result
