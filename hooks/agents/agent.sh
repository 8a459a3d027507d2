#!/bin/sh
# Usage: agent.sh HARNESS MOMENT, with the agent's JSON on standard input.
# Agents run this in every project, so it starts Python only where git loci is switched on.
exec 2>/dev/null

is_on() {
	[ "$(git -C "$1" config --type=bool "$2")" = true ]
}

# The agent may work in a folder above several repositories.
is_on_here_or_below() {
	is_on . "$1" && return
	for git in */.git */*/.git; do
		{ [ -d "$git/loci" ] || [ -f "$git" ]; } && is_on "${git%/.git}" "$1" && return
	done
	return 1
}

is_wanted() {
	[ -z "${LOCI_DISABLE+set}" ] || return
	[ "$2" = guard ] && setting=loci.guard || setting=loci.enabled
	is_on_here_or_below $setting || return
	IFS= read -r python <"${0%/*}/python" && [ -x "$python" ]
}

# -E and -P: neither PYTHONPATH nor the working directory may supply a module.
is_wanted "$@" && "$python" -E -P -m gitmem hook agent "$@" ||
	command -p cat >/dev/null # An agent that is still writing must not meet a closed pipe.
exit 0
