"""`askahuman stop`: stop the background agent."""

from askahuman.cli.parser import parser
from askahuman.client import control


def main(argv: list[str]) -> int:
    parser("stop", "Stop the background agent. Pairings are kept, and it starts again when needed.").parse_args(argv)
    if (stopping := control.if_running({"op": "stop"})) is None:
        print("The agent is not running.")
    elif waiting := stopping["open_questions"]:
        print(f"Stopped. Callers still wait on {waiting} question(s), and will start it again.")
    else:
        print("Stopped.")
    return 0
