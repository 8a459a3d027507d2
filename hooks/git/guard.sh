# A plain push of the notes must not send what has been taken back since they were written.
loci_refs=$(command -p cat)
case ${LOCI_DISABLE+set}$loci_refs in set*) ;; *"refs/notes/loci "*)
	IFS= read -r loci_python 2>/dev/null <"$(git rev-parse --git-common-dir)/loci/hooks/python" &&
		echo "$loci_refs" | "$loci_python" -E -P -m gitmem hook guard >/dev/null 2>&1
	if [ $? = 75 ]; then
		echo >&2 "git loci took back notes that may not leave. Nothing was sent: push again."
		exit 1
	fi
	;;
esac
[ -z "$loci_refs" ] || exec <<END
$loci_refs
END
