"""Text files whose cells are set apart by spaces, and others that R's `write.table` writes."""

import csv
import re

_PADDING = re.compile(r'("[^"]*")|^ +| +(?= |$)', re.MULTILINE)
_QUOTED_HEADING = re.compile(r'"[^"\n]*"([ \t])"')


def single_spaced(text: str, lines: list[str]) -> str:
    """Drop the spaces that align columns, unless the first `lines` show them to mark empty cells."""
    header, *rows = csv.reader(lines, delimiter=" ")
    is_even = all(header) and all(len(row) == len(header) for row in rows if row)
    return text if is_even else _PADDING.sub(r"\1", text)


def with_row_names_headed(text: str, lines: list[str]) -> str:
    """Add the heading that R leaves out above its quoted row names, judging by the first `lines`."""
    if not (found := _QUOTED_HEADING.match(text)):
        return text
    header, *rows = csv.reader(lines, delimiter=found[1])
    has_names = (
        all(line.startswith('"') for line in lines)
        and all(len(row) == len(header) + 1 for row in rows)
        and len({row[0] for row in rows}) == len(rows)
        and any(row[-1] for row in rows)
    )
    return f'""{found[1]}{text}' if has_names else text
