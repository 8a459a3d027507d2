# Zsh's completion of git calls this for `git loci`.
_git-loci() {
    local -a replies
    replies=(${(f)"$(COMP_WORDS="${words[*]}" COMP_CWORD=$((CURRENT - 1)) \
        _GIT_LOCI_COMPLETE=bash_complete git-loci 2>/dev/null)"})
    replies=(${${(M)replies:#plain,*}#plain,})
    if (( $#replies )); then compadd -a replies; else _files; fi
}
zstyle ':completion:*:*:git:*' user-commands loci:'why is this code so?'
