"""Reading the manual that came with this version."""

from msgspec import Struct

from gitmem.errors import UsageError
from gitmem.shipped import shipped_folder


class Page(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    text: str | None = None
    """Markdown. Only when the page was asked for."""


class Manual(Struct, frozen=True, kw_only=True):
    pages: tuple[Page, ...]


def docs(page: str = "") -> Manual:
    """Return the page of that name, or with no name the list of pages."""
    files = {file.stem: file for file in sorted(shipped_folder("docs").glob("*.md"))}
    wanted = page.lower().removeprefix("docs/").removesuffix(".md")
    if page and wanted not in files:
        raise UsageError(f"no such page: {page}", f"choose from {', '.join(files)}")
    pages = []
    for name in [wanted] if page else files:
        text = files[name].read_text(encoding="utf-8")
        title = next((line[2:] for line in text.split("\n") if line.startswith("# ")), name)
        pages.append(Page(name=name, title=title, text=text if page else None))
    return Manual(pages=tuple(pages))
