#!/bin/sh
# Usage: claude-plugin.sh MOMENT. The hooks of the Claude Code plugin.
# They step aside if `git loci init --agent claude` has put the same ones in the settings.
script=.local/share/git-loci/hooks/agent.sh
if [ -f ~/$script ] && grep -qsF $script "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json"; then
	command -p cat >/dev/null
else
	set -- claude "$1"
	. "${0%/*}/agent.sh"
fi
