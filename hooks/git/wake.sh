#!/bin/sh
# Usage: wake.sh [EVENT [ARGUMENTS OF THE HOOK]]
# Queues the event for git loci, and starts a worker unless one will see it anyway.
# Git waits for this script, so its usual path runs shell builtins only.
exec </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
[ -z "${LOCI_DISABLE+set}" ] || exit 0
event=${1-}

# A checkout of files moves no branch.
[ "$event:${4-}" != post-checkout:0 ] || exit 0

git_dir=${GIT_DIR:-.git}
[ -d "$git_dir" ] || git_dir=$(git rev-parse --git-dir) || exit 0
common_dir=$git_dir
[ ! -f "$git_dir/commondir" ] || common_dir=$(git rev-parse --git-common-dir) || exit 0
case $common_dir in /*) ;; *) common_dir=$PWD/$common_dir ;; esac
state=$common_dir/loci/hooks
# A second user of this clone has a folder of their own.
if [ -e "${state%/hooks}" ] && [ ! -w "${state%/hooks}" ]; then
	state=$common_dir/loci-$(command -p id -u)/hooks
	[ -d "$state" ] || exit 0
fi

auto_sync_is_on() { [ "$(git config --type=bool loci.autoSync)" = true ]; }
remote_branches() { git for-each-ref refs/remotes; }

# Sets $pusher to the git that runs this hook, perhaps through a hook manager.
find_pusher() {
	pusher=$PPID
	for _ in 1 2 3 4 5 6; do
		if ! read -r _ name _ parent _ <"/proc/$pusher/stat"; then
			# Without /proc, as on macOS. The name is then a path, which may hold spaces.
			read -r parent name <<-END
				$(command -p ps -o ppid= -o comm= -p "$pusher")
			END
		fi
		case $name in '(git)' | git | */git) return 0 ;; esac
		pusher=$parent
	done
	return 1
}

# Git has no hook for after a push, and runs this one for dry runs and refused pushes too.
# So wait for git to end, out of its way, and see whether a remote branch has moved.
if [ "$event" = pre-push ]; then
	find_pusher || exit 0
	before=$(remote_branches)
	(
		trap '' HUP
		while kill -0 "$pusher"; do command -p sleep 0.1 || command -p sleep 1 || exit 0; done
		[ "$(remote_branches)" = "$before" ] || exec /bin/sh "$state/wake.sh" pushed
	) &
	exit 0
fi

[ -d "$state/queue" ] || command -p mkdir -p "$state/queue" || exit 0
[ -z "$event" ] || true >"$state/queue/$event" || exit 0
case ${GIT_REFLOG_ACTION-}:$event in
pull*:post-merge | pull*:post-rewrite) ! auto_sync_is_on || true >"$state/queue/pulled" ;;
esac

# The steps of a rebase wait for its end, which post-rewrite announces.
if [ -d "$git_dir/rebase-merge" ] || [ -d "$git_dir/rebase-apply" ]; then
	case $event:${2-} in post-rewrite:rebase) ;; post-*) exit 0 ;; esac
fi

start_worker() {
	python=${LOCI_PYTHON-}
	[ -n "$python" ] || IFS= read -r python <"$state/python"
	# The worker gets no GIT_DIR, so it must be able to find the repository from where it stands.
	[ -e .git ] || cd "$git_dir" || exit 0
	trap '' HUP
	# -E and -P: neither PYTHONPATH nor the working directory may supply a module.
	"$python" -E -P -m gitmem hook run 2>"$state/worker.stderr" &
	echo "$!" >"$state/worker.pid"
}

# A worker gives up its claim and then looks at the queue once more, so no event is missed.
if read -r pid <"$state/worker.pid" && kill -0 "$pid"; then
	# The id of a worker that was killed may since have gone to another process.
	{ [ -z "$(command -p find "$state/worker.pid" -mmin +2)" ] || start_worker; } &
else
	start_worker
fi
exit 0
