"""The log of background jobs that failed."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from gitmem.errors import LociError
from gitmem.git.repo import Repo
from gitmem.harnesses.reading.values import decode_lines
from gitmem.hooks.queue import Queue, state_folder
from gitmem.hooks.user_files import content
from gitmem.model import iso_time, valid_utf8

_MAX_ENTRIES = 20
_MAX_FIELD_CHARS = 4000


class Failure(msgspec.Struct, frozen=True, kw_only=True):
    at: str
    job: str
    message: str
    hint: str = ""
    trace: str = ""
    """Empty for a failure that was foreseen."""
    mended: bool = False
    """True once the same job has succeeded."""


def log_path(repo: Repo) -> Path:
    return state_folder(repo) / "failures.jsonl"


def last_failure(repo: Repo) -> Failure | None:
    """Return the latest failure of a job that has not succeeded since."""
    return _unfinished_run(repo) or next((f for f in reversed(_read(repo)) if not f.mended), None)


def record_failure(repo: Repo, job: str, error: Exception) -> None:
    if isinstance(error, LociError):
        fields = {"message": error.message, "hint": error.hint}
    else:
        import traceback

        trace = "".join(traceback.format_exception(error))
        fields = {"message": f"{type(error).__name__}: {error}", "trace": trace}
    safe = {name: _fit_to_log(text) for name, text in fields.items()}
    _write(repo, [*_read(repo), Failure(at=iso_time(time.time()), job=job, mended=False, **safe)])


def record_success(repo: Repo, job: str) -> None:
    before = _read(repo)
    after = [msgspec.structs.replace(f, mended=True) if f.job == job else f for f in before]
    if after != before:
        _write(repo, after)


def _fit_to_log(text: str) -> str:
    from gitmem.redact import Redactor

    text = valid_utf8(Redactor().secrets(text))
    half = _MAX_FIELD_CHARS // 2
    return text if len(text) <= _MAX_FIELD_CHARS else f"{text[:half]} ... {text[-half:]}"


def _unfinished_run(repo: Repo) -> Failure | None:
    """Return a failure for a worker that was killed or could not start, and so logged none."""
    output = state_folder(repo) / "worker.stderr"
    if not Queue(repo).is_abandoned() or not output.exists():
        return None
    last_line = output.read_text(errors="replace").strip().rpartition("\n")[2]
    return Failure(
        at=iso_time(output.stat().st_mtime),
        job="worker",
        message=_fit_to_log(last_line) or "the background worker was killed",
        hint="run `git loci init`",
    )


def _read(repo: Repo) -> list[Failure]:
    return decode_lines(Failure, content(log_path(repo)))


def _write(repo: Repo, failures: list[Failure]) -> None:
    # A full disk may be the very failure, and there is nowhere else to tell of it.
    with suppress(OSError):
        log_path(repo).parent.mkdir(parents=True, exist_ok=True)
        log_path(repo).write_bytes(msgspec.json.Encoder().encode_lines(failures[-_MAX_ENTRIES:]))
