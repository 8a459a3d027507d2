#!/bin/sh
# >>> git loci: `git loci uninstall` removes this block. Add lines of your own below it.
(
	script=${GIT_DIR:-.git}/loci/hooks/wake.sh
	[ -f "$script" ] || script=$(git rev-parse --git-common-dir)/loci/hooks/wake.sh
	set -- @HOOK@ "$@"
	. "$script"
) </dev/null >/dev/null 2>&1 || :
@CHAIN@# <<< git loci
