"""Edits JSON that may have comments and trailing commas, leaving every other character as it is.

Both are blanked out with spaces, so the standard parser reads the rest and its offsets fit the original.
"""

import json
import re
from typing import Any, NamedTuple

from askahuman.integrations.document import ConfigError, Keys, lookup, nest

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


class JsonDocument:
    def __init__(self, text: str) -> None:
        self._load(text)

    def set(self, keys: Keys, value: object) -> None:
        if not self._plain.strip():
            self._load(self.text + ("\n" if self.text.rpartition("\n")[2] else "") + "{}\n")
        parent = self._find(())
        for depth, key in enumerate(keys):
            member = self._member(parent, key)
            below = nest(keys[depth + 1 :], value)
            if member is None:
                self._append(parent, key, below)
                return
            if depth == len(keys) - 1 or lookup(self.data, keys[: depth + 1]) is None:
                indent = self._indent_at(member.start) if self._is_tall(parent) else None
                self._splice((member.value, member.end, self._render(below, indent)))
                return
            parent = member

    def remove(self, keys: Keys) -> None:
        parent, member = self._find(keys[:-1]), self._find(keys)
        start, end = member.start, member.end
        cuts = []
        if (comma := self._comma_after(member)) is not None:
            if self.text[end:comma].strip():
                cuts.append((comma, comma + 1, ""))
            else:
                end = comma + 1
        elif self._bare[:start].rstrip().endswith(","):
            comma = self._bare.rindex(",", 0, start)
            cuts.append((comma, comma + 1, ""))
        # Take the line break too, unless that would pull what follows into a comment above.
        before = len(self.text[:start].rstrip())
        if self.text[end] in "\r\n" or "\n" not in self.text[before:start]:
            start = before
        if (self.text[parent.value + 1 : start] + self.text[end : parent.end - 1]).strip():
            self._splice((start, end, ""), *cuts)
        else:
            self._splice((parent.value + 1, parent.end - 1, ""))

    def has_comments(self, keys: Keys) -> bool:
        if not keys:
            return self.text != self._bare
        member = self._find(keys)
        return self.text[member.start : member.end] != self._bare[member.start : member.end]

    def _load(self, text: str) -> None:
        self.text = text
        self._bare = _blank(_COMMENT, text)
        self._plain = _blank(_TRAILING_COMMA, self._bare)
        try:
            data = json.loads(self._plain) if self._plain.strip() else {}
        except json.JSONDecodeError as error:
            raise ConfigError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
        if not isinstance(data, dict):
            raise ConfigError("line 1: the settings should be an object, in { }")
        self.data: dict[str, Any] = data

    def _splice(self, *changes: tuple[int, int, str]) -> None:
        """Replace spans. Of two insertions at one place, the one given last ends up first."""
        text = self.text
        for start, end, new in sorted(changes, key=lambda change: change[:2], reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _skip(self, at: int) -> int:
        found = _SEPARATORS.match(self._plain, at)
        return found.end() if found else at

    def _members(self, parent: _Member) -> list[_Member]:
        members: list[_Member] = []
        start = self._skip(parent.value + 1)
        while start < parent.end - 1:
            key, value = len(members), start
            if self._plain[parent.value] == "{":
                key, after_key = _decode(self._plain, start)
                value = self._skip(after_key)
            members.append(_Member(key, start, value, _decode(self._plain, value)[1]))
            start = self._skip(members[-1].end)
        return members

    def _member(self, parent: _Member, key: str | int) -> _Member | None:
        # Of a key given twice, parsers take the last.
        return next((member for member in reversed(self._members(parent)) if member.key == key), None)

    def _find(self, keys: Keys) -> _Member:
        if not keys:
            start = self._skip(0)
            return _Member("", start, start, len(self._plain.rstrip()))
        if member := self._member(self._find(keys[:-1]), keys[-1]):
            return member
        raise KeyError(keys)

    def _comma_after(self, member: _Member) -> int | None:
        rest = self._bare[member.end :].lstrip()
        return len(self._bare) - len(rest) if rest.startswith(",") else None

    def _indent_at(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line.removesuffix(line.lstrip(" \t"))

    def _is_tall(self, parent: _Member) -> bool:
        return "\n" in self.text[parent.value : parent.end]

    def _step(self) -> str:
        found = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        return found[1] if found else "  "

    def _render(self, value: object, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._step()).replace("\n", "\n" + indent)

    def _append(self, parent: _Member, key: str | int, value: object) -> None:
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        members = self._members(parent)
        at = len(self.text[: parent.end - 1].rstrip())
        if not members:
            outer = self._indent_at(parent.start)
            indent = outer + self._step()
            closing = "" if "\n" in self.text[at : parent.end] else "\n" + outer
            self._splice((at, at, f"\n{indent}{label}{self._render(value, indent)}{closing}"))
            return
        last = members[-1]
        if self._is_tall(parent):
            indent = self._indent_at(last.start)
            new = f"\n{indent}{label}{self._render(value, indent)}"
        else:
            new = f" {label}{self._render(value, None)}"
        if self._comma_after(last) is None:
            self._splice((at, at, new), (last.end, last.end, ","))
        else:
            self._splice((at, at, new + ","))
