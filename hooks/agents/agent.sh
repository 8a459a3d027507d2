#!/bin/sh
# Usage: agent.sh HARNESS MOMENT, with the agent's JSON on standard input.
# Agents run this in every project, so it starts Python only where git loci is switched on.
exec 2>/dev/null

is_wanted() {
	[ -z "${LOCI_DISABLE+set}" ] || return
	[ "$(git config --type=bool loci.enabled)" = true ] || return
	IFS= read -r python <"${0%/*}/python" && [ -x "$python" ]
}

# -E and -P: neither PYTHONPATH nor the working directory may supply a module.
is_wanted "$@" && "$python" -E -P -m gitmem hook agent "$@" ||
	command -p cat >/dev/null # An agent that is still writing must not meet a closed pipe.
exit 0
