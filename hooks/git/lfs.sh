# Git LFS cannot add its hook while this one is here, so this one runs it. Nothing needs merging.
if command -v git-lfs >/dev/null 2>&1 &&
	{ [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null; }; then
	git lfs @HOOK@ "$@" || exit
fi
