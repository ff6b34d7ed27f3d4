"""Render an agent's Markdown for the explorer. Its HTML stays text, and nothing loads or links."""

from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MOST_CHARS = 100_000


def _link_as_text(_: object, tokens: Sequence[Token], place: int, *__: object) -> str:
    return f'<u title="{escape(str(tokens[place].attrs["href"]))}">'


_renderer = MarkdownIt("commonmark", {"html": False, "breaks": True})
_renderer.enable(["table", "strikethrough"]).disable(["image", "reference"])
_renderer.add_render_rule("link_open", _link_as_text)
_renderer.add_render_rule("link_close", lambda *_: "</u>")


def rendered(text: str) -> str | None:
    """Return a reply as HTML, or None if it is too long to be more than plain text."""
    return str(_renderer.render(text)) if len(text) <= _MOST_CHARS else None
