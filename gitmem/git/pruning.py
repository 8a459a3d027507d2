"""Deleting chosen objects. `git gc --prune=now` would also take the user's own lost work."""

from pathlib import Path

from gitmem.git.repo import Repo

# Files that only describe a pack, and marks that its successor must carry too.
_COMPANIONS = (".idx", ".pack", ".rev", ".bitmap", ".mtimes")
_MARKS = (".promisor", ".keep")


def unreachable_blobs(repo: Repo) -> set[str]:
    """Return the blobs that no ref, reflog or index leads to."""
    listing = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check")
    blobs = {row.split()[0] for row in repo.stream(*listing) if b" blob " in row}
    walk = ("--no-replace-objects", "rev-list", "--objects", "--no-object-names")
    reached = repo.stream(*walk, "--missing=allow-any", "--all", "--reflog", "--indexed-objects")
    blobs.difference_update(map(bytes.rstrip, reached))
    return {blob.decode() for blob in blobs}


def delete_objects(repo: Repo, unwanted: set[str]) -> None:
    """Delete loose objects, and rewrite each pack that holds one of them."""
    store = repo.common_dir / "objects"
    for id in unwanted:
        (store / id[:2] / id[2:]).unlink(missing_ok=True)
    for index in list(store.glob("pack/pack-*.idx")) if unwanted else ():
        held = _objects_in(repo, index)
        if unwanted.isdisjoint(held):
            continue
        if rest := [id for id in held if id not in unwanted]:
            packing = ("-c", "pack.packSizeLimit=0", "pack-objects", "-q", "--delta-base-offset")
            (name,) = repo.lines(*packing, str(store / "pack/pack"), stdin=rest)
            for mark in (index.with_suffix(suffix) for suffix in _MARKS):
                if mark.exists():
                    mark.rename(mark.with_stem(f"pack-{name}"))
        for path in (*store.glob("pack/multi-pack-index*"), store / "info/packs"):
            # An incremental multi-pack index is a folder.
            if path.is_dir():
                import shutil  # Every `index` imports this module.

                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        for suffix in (*_COMPANIONS, *_MARKS):
            index.with_suffix(suffix).unlink(missing_ok=True)
    # The readers have the old packs open.
    repo.close()


def _objects_in(repo: Repo, index: Path) -> list[str]:
    """List a pack's objects in the order in which git packed them."""
    listing = ("show-index", f"--object-format={repo.object_format}")
    rows = (row.split() for row in repo.lines(*listing, stdin=index.read_bytes()))
    return [row[1] for row in sorted(rows, key=lambda row: int(row[0]))]
