"""The argument parser that every command starts from."""

import argparse


def parser(command: str, description: str, examples: str = "") -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"askahuman {command}",
        description=description,
        epilog="examples:\n" + "\n".join(f"  {line}" for line in examples.splitlines()) if examples else None,
        allow_abbrev=False,
        # A given width spares argparse from importing shutil, which a waiting caller would feel.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
    )


def seconds(text: str) -> float:
    """An argument type: a length of time."""
    if not 0 <= (value := float(text)) < 1e9:
        raise ValueError(text)
    return value
