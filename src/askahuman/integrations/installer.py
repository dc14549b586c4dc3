"""Installs us in a client, removes us, or checks what is there. Nothing is written until all of it can be."""

import difflib
import shlex
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from askahuman.integrations.clients import Client
from askahuman.integrations.config_file import ConfigFile
from askahuman.integrations.launch import Launch, serve_flags
from askahuman.integrations.settings import Server, Setting


def _open(settings: Iterable[Setting]) -> dict[Path, ConfigFile]:
    return {path: ConfigFile(path) for path in dict.fromkeys(setting.path for setting in settings)}


def install(client: Client, launch: Launch, hooks: bool, hook_wait: int | None) -> list[ConfigFile]:
    """The files as they should be, not yet saved."""
    files = _open([*client.settings, *client.hooks])
    for setting in client.settings:
        setting.add(files[setting.path], launch)
    # Hooks that are there already are brought up to date, or they would run a copy that has moved.
    present = [command for hook in client.hooks for command in hook.commands(files[hook.path])]
    if hooks or present:
        waits = (command.partition(" --expires ")[2] for command in present)
        hook_wait = hook_wait or next((int(wait) for wait in waits if wait.isdecimal()), None)
        for hook in client.hooks:
            timed = replace(hook, wait=hook_wait) if hook.wait and hook_wait else hook
            timed.add(files[hook.path], launch)
    return [file for file in files.values() if file.changed]


def uninstall(client: Client, hooks_only: bool) -> list[ConfigFile]:
    settings: list[Setting] = [*client.hooks, *([] if hooks_only else client.settings)]
    files = _open(settings)
    for setting in settings:
        setting.remove(files[setting.path])
    return [file for file in files.values() if file.changed]


def carry_out(files: list[ConfigFile], print_only: bool) -> None:
    if print_only:
        for file in files:
            before, after = file.before.splitlines(), file.document.text.splitlines()
            # No context: the lines around ours often hold another server's API key.
            diff = difflib.unified_diff(before, after, str(file.path), str(file.path), n=0, lineterm="")
            print(*diff, sep="\n")
        return
    for file in files:
        file.check_writable()
    for file in files:
        existed = file.path.exists()
        file.save()
        verb = "Created" if not existed else "Changed" if file.path.exists() else "Removed"
        print(f"{verb} {file.path}" + (f" (backup: {file.backup.name})" if existed else ""))


def installed(client: Client) -> str:
    """What of ours the client has, in words, or nothing."""
    files = _open([*client.settings, *client.hooks])
    server = any(s.entry(files[s.path]) for s in client.settings if isinstance(s, Server))
    hooks = any(hook.commands(files[hook.path]) for hook in client.hooks)
    return " and ".join(what for what, there in (("tools", server), ("hooks", hooks)) if there)


def faults(client: Client) -> Iterator[str]:
    """What is wrong with our settings, of the things that installing again puts right."""
    files = _open([*client.settings, *client.hooks])
    programs = []
    for server in client.settings:
        if isinstance(server, Server) and (entry := server.entry(files[server.path])):
            command = server.command(files[server.path])
            programs.append(command[0] if command else "")
            limit = entry.get(server.timeout.key) if server.timeout else None
            if server.timeout and isinstance(limit, int | float):
                longest = limit / server.timeout.per_second - 1
            else:
                longest = server.unraised_wait
            if longest and not 0 < _max_wait(command, server.unraised_wait) <= longest:
                yield f"It gives up on a call before --max-wait does, which loses answers ({server.path})."
    for hook in client.hooks:
        for line in hook.commands(files[hook.path]):
            programs.append(_hook_program(line))
    for program in dict.fromkeys(programs):
        if not shutil.which(program):
            yield f"It runs {program!r}, which is not there."


def _max_wait(command: list[str], default: float) -> float:
    try:
        return float(serve_flags(command).get("--max-wait", default))
    except ValueError:
        return 0


def _hook_program(line: str) -> str:
    try:
        return next(word for word in shlex.split(line) if word != "env" and "=" not in word.partition("/")[0])
    except ValueError:
        return line
