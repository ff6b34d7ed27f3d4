"""The calls that travel over HTTP, and the scope that each needs. For server and client."""

from typing import Literal, get_args

Scope = Literal["read", "speak", "write", "erase", "operate", "metrics"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
USERS_SCOPES: tuple[Scope, ...] = ("read", "speak", "write", "erase")
CHAT_SCOPES: tuple[Scope, ...] = ("read", "speak")
BACK_END_SCOPES: tuple[Scope, ...] = ("read", "speak", "write")

GROUPS = {
    "input": "observe observe_messages submit flush",
    "life cycle": "open_scenario close_scenario expect transition signal feel link "
    "relate set_domain set_timezone",
    "reads": "recall understand scenario thread scenarios state why advise domains projects "
    "persona",
    "lessons": "brief lessons teach accept_lesson edit_lesson drop_lesson digest",
    "tool calls": "handover known_error replay_check set_check",
    "notes": "reflection reflect",
    "beliefs": "propose beliefs audit public_view turn boundaries set_boundary lift_boundary "
    "erase_requests",
    "storage": "decay correct rederive rebuild stats archive restore pin forget "
    "forget_lesson forget_user",
    "sessions": "sessions",
    "operating": "users standing standings erasures",
}
SESSION_CALLS = (
    "replay log set remove undo grant deny check start_task finish_task begin_turn end_turn "
    "messages clear_messages"
)
_NEEDS: dict[Scope, str] = {
    "read": f"{GROUPS['reads']} brief lessons digest reflection beliefs audit public_view "
    "handover known_error replay_check "
    "erase_requests boundaries "
    "stats sessions export session/replay session/log session/check session/messages",
    "speak": "observe submit turn",
    "erase": "forget forget_lesson forget_user",
    "operate": GROUPS["operating"],
}
_SAME_IF_REPEATED = ("flush", "decay", "archive", "restore", "pin", "set_timezone")


def scope_of(call: str) -> Scope:
    """Return the scope that a call needs. `speak` is enough only for the user's own words."""
    return next((scope for scope, calls in _NEEDS.items() if call in calls.split()), "write")


def is_repeatable(call: str) -> bool:
    """Return whether making the call twice always has the same effect as making it once."""
    return call in _SAME_IF_REPEATED or scope_of(call) in ("read", "operate")
