"""Looking for a line in one version of a file, whatever its layout."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, count

from gitmem.fingerprint import DISTINCTIVE, has_words, punctuated, squeeze, squeeze_lines
from gitmem.history.model import Step
from gitmem.model import grouped


class Code:
    """A file's lines, counted from 1, as they are written and squeezed."""

    def __init__(self, content: bytes | None) -> None:
        self.content = content or b""

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.removesuffix(b"\n").split(b"\n") if self.content else []

    @cached_property
    def squeezed(self) -> list[bytes]:
        return squeeze_lines(self.content)

    @cached_property
    def _numbers(self) -> dict[bytes, list[int]]:
        return grouped(zip(self.squeezed, count(1)))

    def line(self, number: int) -> bytes:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else b""

    def text(self, number: int) -> bytes:
        """Return a line squeezed, or nothing if there is no such line."""
        return self.squeezed[number - 1] if 0 < number <= len(self.squeezed) else b""

    def places(self, text: bytes, step: Step | None = None) -> list[int]:
        """Return the lines on which a squeezed text stands: anywhere, or in a step's code."""
        if step is None:
            return self._numbers.get(text, [])
        return [number for number, line in self.within(step).items() if squeeze(line) == text]

    def is_unique(self, text: bytes) -> bool:
        return len(self.places(text)) == 1

    def is_distinctive(self, text: bytes) -> bool:
        return len(text) >= DISTINCTIVE and self.is_unique(text)

    def within(self, step: Step) -> dict[int, bytes]:
        return dict(enumerate(self.lines[step.lead_line - 1 : step.end_line], step.lead_line))

    def find(self, text: bytes, step: Step, is_rewrapped: bool) -> int | None:
        """Return the line of a step's code that is this text or, if rewrapped, where it begins."""
        lines = self.squeezed[step.lead_line - 1 : step.end_line]
        if text in lines:
            return step.lead_line + lines.index(text)
        offset = b"".join(lines).find(text) if is_rewrapped else -1
        if offset < 0:
            return None
        return step.lead_line + bisect_right(list(accumulate(map(len, lines))), offset)

    def means_otherwise(self, number: int, old: "Code", old_number: int) -> bool:
        """Return whether a line does something else than an older one that squeezes the same.

        It does if a string or its parentheses changed, or if it left or joined a block. A block
        that was put around it, or taken away, changes nothing in the line itself.
        """
        line, before = self.line(number), old.line(old_number)
        if line == before or squeeze(line) != squeeze(before):
            return False
        if punctuated(line) != punctuated(before):
            return True
        now, then = self._blocks(number), old._blocks(old_number)
        moved = set(now) ^ set(then) if now[-1:] == then[-1:] else ()
        return any(self.squeezed.count(text) == old.squeezed.count(text) for text in moved)

    def _blocks(self, number: int) -> list[bytes]:
        """Return the lines that open the blocks around a line, by indentation, innermost first."""
        openings, depth = [], _indentation(self.line(number))
        while depth and (number := number - 1):
            line = self.lines[number - 1]
            if _indentation(line) < depth and has_words(line):
                openings.append(squeeze(line))
                depth = _indentation(line)
        return openings


def _indentation(line: bytes) -> int:
    line = line.expandtabs()
    return len(line) - len(line.lstrip())
