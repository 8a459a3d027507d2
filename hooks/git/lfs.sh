# Git LFS cannot add its hook while this one is here, so this one runs it. Nothing needs merging.
if ! command -v git-lfs >/dev/null 2>&1; then
	if [ @HOOK@ = pre-push ] && [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ] &&
		git grep -q '^[^#]*filter=lfs' -- '*.gitattributes'; then
		echo >&2 "This repository uses Git LFS, but git-lfs is not on PATH."
		exit 2
	fi
elif [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null; then
	git lfs @HOOK@ "$@" || exit
fi
