"""A card shows all that approving would do."""

import json
import os

import pytest

from askahuman import InvalidRequest
from askahuman.integrations.cards import describe


def changes(detail):
    return detail.split("\n")[2:-1]


def test_an_edit_is_a_diff_against_the_file(tmp_path):
    (tmp_path / "app.py").write_text("a = 1\nb = 2\nc = 2\n")
    edit = {"file_path": "app.py", "old_string": "2", "new_string": "3", "replace_all": True}
    title, summary, detail = describe("Edit", edit, str(tmp_path))
    assert title == "Edit app.py" and summary.endswith("Tool: Edit\nreplace_all: true")
    assert detail.startswith(f"--- {tmp_path}/app.py\n")
    assert changes(detail) == ["@@ -1,3 +1,3 @@", " a = 1", "-b = 2", "-c = 2", "+b = 3", "+c = 3"]


def test_an_edit_that_cannot_be_placed_shows_both_passages_whole(tmp_path):
    same = "same\n" * 10
    edit = {"file_path": "gone.py", "old_string": f"{same}old", "new_string": f"{same}new"}
    assert changes(describe("Edit", edit, str(tmp_path))[2])[1:] == [*[" same"] * 10, "-old", "+new"]


def test_a_write_shows_what_it_would_destroy(tmp_path):
    write = {"file_path": "notes", "content": "new\x0cpage"}
    assert describe("Write", write, str(tmp_path))[0] == "Write notes"
    (tmp_path / "notes").write_text("precious\n")
    title, _, detail = describe("Write", write, str(tmp_path))
    assert title == "Overwrite notes"
    assert changes(detail)[1:] == ["-precious", "+new\x0cpage", "\\ No newline at end of file"]


def test_a_write_over_something_that_cannot_be_read_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InvalidRequest):
        describe("Write", {"file_path": "pipe", "content": ""}, str(tmp_path))


def test_a_codex_patch_is_shown_as_it_is():
    patch = "*** Begin Patch\n*** Add File: a\n+hi\n*** End Patch\n"
    assert describe("apply_patch", {"command": patch}, "/srv")[::2] == ("Apply a patch", patch)


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [("mcp__db__query", {"sql": "DROP TABLE é", "n": [1]}), ("Bash", {"command": ["ls"]}), ("Edit", None)],
)
def test_any_other_input_is_shown_as_json(tool, tool_input):
    title, _, detail = describe(tool, tool_input, "/srv")
    assert title == f"Use {tool}" and json.loads(detail) == tool_input


def test_every_other_argument_is_listed_and_cannot_pass_for_our_lines():
    bash = {"command": "ls", "description": "x\nProject: /tmp", "dangerouslyDisableSandbox": True}
    assert describe("Bash", bash, "/srv")[1].splitlines() == [
        "Project: /srv",
        "Tool: Bash",
        'description: "x\\nProject: /tmp"',
        "dangerouslyDisableSandbox: true",
    ]
