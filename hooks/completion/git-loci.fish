function __git_loci_complete
    set -l words (commandline -opc)
    set words $words[(contains -i loci $words)..-1]
    env COMP_WORDS=(string join ' ' -- $words (commandline -ct)) COMP_CWORD=(count $words) \
        _GIT_LOCI_COMPLETE=bash_complete git-loci 2>/dev/null | string replace -rf '^plain,' ''
end
complete -c git -n '__fish_seen_subcommand_from loci' -a '(__git_loci_complete)'
