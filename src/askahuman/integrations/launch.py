"""The command lines that a client's config runs."""

import os
import re
import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from askahuman.integrations.document import ConfigError

NAME = "askahuman"

# Codex drops these, and an app started from the desktop never had them.
_VARIABLES = ("ASKAHUMAN_HOME", "ASKAHUMAN_SOCKET")
# Where `uvx` and `pipx run` keep the environments that they later delete.
_THROWAWAY = re.compile(r"/(archive|environments|builds)-v\d+/|/(\.cache|Caches)/pipx/|/pipx/\.cache/")


@dataclass(frozen=True)
class Launch:
    program: list[str]
    environment: dict[str, str]
    flags: dict[str, str]

    @classmethod
    def of_this_install(cls, flags: dict[str, str]) -> "Launch":
        given = {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}
        paths = {name: os.path.abspath(os.path.expanduser(path)) for name, path in given.items()}
        return cls(_program(), paths, flags)

    def serve(self, max_wait: float, earlier: list[str]) -> list[str]:
        """The server's command line. Flags of the `earlier` one stay, unless they are given anew."""
        flags = serve_flags(earlier) | self.flags | {"--max-wait": f"{max_wait:.0f}"}
        words = [*self.program, "serve"]
        for flag, value in flags.items():
            words += [f"{flag}={value}"] if value.startswith("-") else filter(None, (flag, value))
        return words

    def hook(self, *arguments: str) -> str:
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join([*(["env", *variables] if variables else []), *self.program, "hook", *arguments])


def serve_flags(command: list[str]) -> dict[str, str]:
    """The flags after `serve`, each with its value or an empty one."""
    flags: dict[str, str] = {}
    for word in command[command.index("serve") + 1 :] if "serve" in command else []:
        if word.startswith("--"):
            flag, _, flags[flag] = word.partition("=")
        elif flags:
            flags[flag] = word
    return flags


def is_our_hook(command: object) -> bool:
    return isinstance(command, str) and re.search(rf"\b{NAME}'? hook ", command) is not None


def _program() -> list[str]:
    if _THROWAWAY.search(sys.prefix):
        raise ConfigError(
            f"this copy of {NAME} lives in a cache ({sys.prefix}), so a client would soon lose it. "
            "Install it with `uv tool install` or `pipx install`, and run that copy."
        )
    # Links stay unresolved: the one on PATH outlives an upgrade, and its target may not.
    for script in (Path(os.path.abspath(sys.argv[0])), Path(sysconfig.get_path("scripts"), NAME)):
        if script.name == NAME and script.is_file():
            return [str(script)]
    # Without -P, a module in the client's project folder could stand in for ours.
    return [sys.executable, "-P", "-m", NAME]
