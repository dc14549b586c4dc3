"""The three MCP tools, as a model sees them."""

from typing import Any

from mcp_types import Tool, ToolAnnotations

from askahuman.protocol import limits

INSTRUCTIONS = (
    "Call request_approval before any step that is costly, destructive or hard to undo, and when only your "
    "human can decide. Go ahead only on their answer: waiting, an error or a call moved to the background "
    "is not approval."
)

# What to do next, by error code.
ADVICE = {
    "invalid_request": "Nothing was sent. Fix that field and call again.",
    "timeout": "Do not go ahead, and do not ask again at once. Do other work, or stop and say what is pending.",
    "not_paired": "Do not go ahead. Tell the user, who can pair a device by running `askahuman pair`.",
    "unreachable": "Do not go ahead. Tell the user, who can find the fault by running `askahuman doctor`.",
    "still_waiting": "The question is still open. Call request_approval again now with exactly the same "
    "arguments to keep waiting; the human is not buzzed twice.",
}


def _tool(name: str, title: str, description: str, required: list[str], /, **properties: dict[str, Any]) -> Tool:
    # Flat on purpose: clients mangle anyOf, null and $ref.
    schema = {"type": "object", "properties": properties, **({"required": required} if required else {})}
    annotations = ToolAnnotations(read_only_hint=True)
    return Tool(name=name, title=title, description=description, input_schema=schema, annotations=annotations)


def _field(kind: str, description: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "description": description, **more}


TOOLS = [
    _tool(
        "request_approval",
        "Ask a human",
        "Ask your human on their phone, and wait for the answer. Use it before a step that is costly, destructive "
        "or hard to undo (spending, deploying, deleting, granting access), or when only they can decide. "
        'Returns {"approved": true}, {"choice": ...} or {"text": ...}; {"approved": false} means they declined. '
        'Follow any "note". Waiting, an error, or this call running in the background is NOT approval: '
        "do not take the step until you have the answer.",
        ["title", "summary", "response_kind"],
        title=_field("string", f"One line, up to {limits.TITLE} characters."),
        summary=_field("string", f"The question, and all they need to decide. Up to {limits.SUMMARY} characters."),
        response_kind=_field("string", "How they answer.", enum=["yesno", "choice", "text"]),
        category=_field("string", "A badge: cash, deploy, data, access or other."),
        options=_field(
            "array",
            f"For choice: 1 to {limits.OPTIONS} distinct options, each up to {limits.OPTION} characters.",
            items={"type": "string"},
        ),
        placeholder=_field("string", "For text: a hint in the empty field."),
        max_len=_field("integer", f"For text: the longest reply, up to {limits.REPLY} characters."),
        expires_in_s=_field("integer", "Seconds until it expires. Leave it out to wait as long as it takes."),
        detail=_field("string", f"The exact command, diff or log to decide on. Up to {limits.DETAIL} characters."),
    ),
    _tool("pair_status", "Pairing status", "Say whether a device is paired: idle, waiting or paired.", []),
    _tool(
        "start_pairing",
        "Start pairing",
        "Show the user a code with which to pair their phone, and return at once. You never see the code. "
        "Does nothing if a device is paired; request_approval also starts pairing when it must.",
        [],
    ),
]
# Claude Code otherwise hides a tool until the model goes looking for it.
TOOLS[0].meta = {"anthropic/alwaysLoad": True}
