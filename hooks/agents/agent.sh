#!/bin/sh
# Usage: agent.sh HARNESS MOMENT, with the agent's JSON on standard input.
# Agents run this in every project and for every tool call. So it starts Python only where git loci
# is switched on, and for a read or a command only if there may be something to say.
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

# claude-plugin.sh sources this file. No `init` has told it which Python to run.
is_plugin() { [ "${0##*/}" = claude-plugin.sh ]; }

is_wanted() {
	[ -z "${LOCI_DISABLE+set}" ] || return
	[ "$2" = guard ] && setting=loci.guard || setting=loci.enabled
	is_on_here_or_below $setting || return
	is_plugin || { IFS= read -r python <"${0%/*}/python" && [ -x "$python" ]; }
}

# Reads the triggers that gitmem/agent/triggers.py lists, and then a tool call. It fails if one of
# them is met, or if the call has a form that it does not know. Else it prints each path that the
# call may read or work in.
match_call='
function give_up() { failed = 1; exit 1 }

function look_at(path,    name) {
	sub(/\/+$/, "", path)
	name = tolower(path)
	sub(/.*\//, "", name)
	if (name == "") return
	if (name ~ /[^ -~]/) give_up()
	gsub(/[^a-z0-9_-]+/, " ", name); sub(/^ /, "", name); sub(/ $/, "", name)
	if (index(mentions, " " name " ")) give_up()
	paths[path]
}

function read_command(script,    words, n, i, prints) {
	if (index(script, "*** ")) give_up()
	n = split(tolower(script), words, /[^a-z0-9_.-]+/)
	for (i = 1; i <= n; i++) {
		gsub(/^\.+|\.+$/, "", words[i])
		if (("program " words[i]) in triggers) give_up()
		if (words[i] ~ /^(bat|cat|head|less|more|nl|sed|tail)$/) prints = 1
	}
	if (script ~ /(cd|pushd) +(-|[^ ;&|]*["\047\001])/) give_up()
	if (prints && script ~ /\001[ "\047]|\003/) give_up()
	n = split(script, words, /[ ;&|<>()`]+/)
	for (i = 1; i <= n; i++) {
		gsub(/["\047]/, "", words[i])
		if (i > 1 && words[i - 1] ~ /^(cd|pushd)$/) moves[++moved] = words[i]
		else if (prints) look_at(words[i])
	}
	# A quoted name may hold spaces.
	n = prints ? split(script, words, /["\047]/) : 0
	for (i = 2; i < n; i++) look_at(words[i])
}

function read_argument(key, text) {
	if (key ~ /^(description|justification|explanation|shell)$/) return
	if (key ~ /^(commands?|cmd)$/) { read_command(text); return }
	if (text ~ /[\001\003]/) give_up()
	if (key ~ /^(workdir|dirpath|directory|cwd)$/) folders[text]
	else if (key ~ /^((file|absolute)?path|targetfile)$/) look_at(text)
	else give_up()
}

function within(folder, path) { return path ~ /^\// ? path : folder "/" path }

NR == FNR {
	triggers[$0]
	if ($1 == "mention") mentions = mentions $0 " \n"
	if ($1 == "error") errors[" " substr($0, 7) " "]
	next
}
{ call = call $0 }

END {
	if (failed || call !~ /^ *\{.*\}[ \r]*$/) exit 1
	# With escapes out of the way, every second piece between quotes is a string.
	gsub(/\\\\/, "\001", call); gsub(/\\"/, "\002", call); gsub(/\\u..../, "\003", call)
	gsub(/\\[bfnrt]/, " ", call); gsub(/\\/, "", call)
	count = split(call, pieces, /"/)
	for (at = 2; at < count; at += 2) {
		depth += gsub(/[[{]/, "", pieces[at - 1]) - gsub(/[]}]/, "", pieces[at - 1])
		text = pieces[at]
		gsub(/\002/, "\"", text)
		if (pieces[at + 1] ~ /^[ \t\r]*:/) {
			key = tolower(text); gsub(/_/, "", key)
			if (depth == 1) field = key
		} else if (field == "toolinput") { has_input = 1; read_argument(key, text) }
		else if (field ~ /^(error|tool(response|result|output))/) output = output " " text
	}
	if (!has_input || moved > 4) exit 1
	output = tolower(output); gsub(/[^a-z0-9_]+/, " ", output)
	if (output != "") for (error in errors) if (index(output "  ", error)) exit 1

	folders["."]
	for (at = 1; at <= moved; at++) {
		for (folder in folders) reached[within(folder, moves[at])]
		for (folder in reached) folders[folder]
	}
	for (folder in folders) {
		print folder
		for (path in paths) print within(folder, path)
	}
}'

# Reads the triggers, and then the file named $name. It fails if the file holds a listed symbol. Else
# it prints the listed paths that have this name, in any case.
match_file='
NR == FNR {
	if ($1 == "symbol") symbols[$2]
	if ($1 != "file") next
	path = name = substr($0, 6)
	sub(/.*\//, "", name)
	if (tolower(name) == tolower(ENVIRON["name"])) print path
	next
}
{ for (n = split($0, words, /[^A-Za-z0-9_]+/); n; n--) if (words[n] in symbols) exit 1 }'

# Succeeds if a path is nothing, or a plain file or folder of this repository with no trigger in it.
is_quiet_path() {
	[ ! -L "$1" ] || return
	if [ -f "$1" ]; then
		# Python reads no larger file than this.
		namesakes=$(head -c 2000000 "$1" | name=${1##*/} awk "$match_file" "$triggers" -) || return
		while IFS= read -r namesake; do [ ! "$1" -ef "$top/$namesake" ] || return; done <<-END
			$namesakes
		END
		set -- "${1%/*}/"
	fi
	while [ -d "$1" ] && [ ! "$1" -ef / ]; do
		[ ! -e "$1/.git" ] || { [ "$1" -ef "$top" ]; return; }
		set -- "$1/.."
	done
}

# Succeeds only if Python would say nothing. Any doubt costs time, and never a message.
is_quiet() (
	export LC_ALL=C
	[ ${#call} -lt 1000000 ] || exit
	{ IFS= read -r top && IFS= read -r git_dir; read -r tip; } <<-END
		$(git rev-parse --path-format=absolute --show-toplevel --git-common-dir -q --verify refs/notes/loci)
	END
	triggers=$git_dir/loci/cache/triggers journal=$git_dir/loci/journal.db
	read -r _ listed <"$triggers" && [ "$listed" = "$tip" ] && [ "$triggers" -nt "$journal" ] || exit
	[ ! -s "$journal-wal" ] || [ "$triggers" -nt "$journal-wal" ] || exit
	paths=$(printf '%s\n' "$call" | awk "$match_call" "$triggers" -) || exit
	printf '%s\n' "$paths" | while IFS= read -r path; do is_quiet_path "$path" || exit; done
)

# -E and -P: neither PYTHONPATH nor the working directory may supply a module.
answer() {
	if is_plugin; then
		unset PYTHONHOME PYTHONPATH
		git-loci hook agent "$@"
	else
		"$python" -E -P -m gitmem hook agent "$@"
	fi
}

if is_wanted "$@"; then
	case $2 in
	use | used)
		# One byte more than Python takes, so that it knows when there was more.
		call=$(command -p head -c 50331649)
		is_quiet || printf %s "$call" | answer "$@"
		;;
	*) answer "$@" ;;
	esac
fi
command -p cat >/dev/null # An agent that is still writing must not meet a closed pipe.
exit 0
