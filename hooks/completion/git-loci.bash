# Git's own completion calls this for `git loci`, having set words, cword and cur.
_git_loci() {
    local first=0 reply
    while [ "$first" -lt "$cword" ] && [ "${words[first]}" != loci ]; do first=$((first + 1)); done
    COMPREPLY=()
    while IFS= read -r reply; do
        # With no reply, the shell completes file names.
        [ "${reply%%,*}" = plain ] && COMPREPLY+=("${reply#*,} ")
    done < <(COMP_WORDS="${words[*]:first}" COMP_CWORD=$((cword - first)) \
        _GIT_LOCI_COMPLETE=bash_complete git-loci 2>/dev/null)
    return 0
}
