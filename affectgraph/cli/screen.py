"""Print for a person. Stored text is always passed as text, never as markup."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from affectgraph import caller
from affectgraph.model.text import printable

Piece = str | tuple[str, str]
"""Text, or text and its style."""


def _text(pieces: Iterable[Piece]) -> Text:
    """Join styled pieces into one line that cannot steer a terminal."""
    pairs = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return Text.assemble(*((printable(text).replace("\n", " "), style) for text, style in pairs))


class Screen:
    """Prints results to a terminal, with users' text as text."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self._console = caller.console("stdout", highlight=False, markup=False, emoji=False)
        if not self._console.is_terminal:
            self._console.width = 400  # a pipe has no edge, and grep wants whole lines

    def time(self, moment: datetime) -> str:
        """Format a time in the user's zone."""
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M}"

    def day(self, moment: datetime) -> str:
        """Format a date in the user's zone."""
        return f"{moment.astimezone(self.zone):%Y-%m-%d}"

    def line(self, *pieces: Piece, indent: int = 0) -> None:
        """Print pieces of text as one line."""
        text = _text(pieces)
        if indent and self._console.is_terminal:
            self._console.print(Padding(text, (0, 0, 0, indent), expand=False))
        else:
            self._console.print(" " * indent, text, sep="", soft_wrap=True)

    def note(self, text: str, indent: int = 0) -> None:
        """Print a dim line."""
        self.line((text, "dim"), indent=indent)

    def heading(self, text: str, style: str = "bold") -> None:
        """Print a blank line and a heading."""
        self.line()
        self.line((text, style))

    def field(self, name: str, *pieces: Piece) -> None:
        """Print a dim name, and a value that wraps under itself."""
        if not self._console.is_terminal:
            self.line(f"   {name:<8}", *pieces)
            return
        grid = Table.grid()
        grid.add_column(width=11, style="dim")
        grid.add_column(overflow="fold")
        grid.add_row(f"   {name}", _text(pieces))
        self._console.print(grid)

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Piece]]) -> None:
        """Print a table with no borders, whose last column wraps."""
        table = Table(box=None, pad_edge=False, header_style="dim")
        for header in headers:
            table.add_column(header, overflow="fold", no_wrap=header != headers[-1])
        for row in rows:
            table.add_row(*(_text([cell]) for cell in row))
        with self._console.capture() as captured:
            self._console.print(table)
        lines = captured.get().splitlines()
        print("\n".join(line.rstrip() for line in lines))
