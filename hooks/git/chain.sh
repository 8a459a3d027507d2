# The hook that was here runs from a folder beside this one, with links to its old neighbours.
loci_folder=@FOLDER@
loci_saved=${0%/*}/../$loci_folder.before-loci
if [ -x "$loci_saved/@HOOK@" ] && [ ! "$loci_saved/@HOOK@" -ef "$0" ]; then
	for loci_file in "${0%/*}"/* "${0%/*}"/.[!.]*; do
		loci_name=${loci_file##*/}
		[ ! -e "$loci_file" ] || [ -e "$loci_saved/$loci_name" ] ||
			command -p ln -s "../$loci_folder/$loci_name" "$loci_saved/$loci_name" 2>/dev/null || :
	done
	"$loci_saved/@HOOK@" "$@" || exit
fi
