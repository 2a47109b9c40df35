#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# install.sh add|replace|remove DESTDIR MANIFEST [STAGE]: copy staged files into place, or
# remove them. The manifest lists ours, and no other file is overwritten or removed.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/../emulator/setup/common.sh"

action=$1 destdir=$2 manifest=$2$3 stage=${4-}
umask 022

remove_files() {
	local file directory
	while read -r file; do
		rm -f "$destdir$file"
		[[ $file != */numachip.py ]] || rm -f "$destdir${file%/*}"/__pycache__/numachip.*.pyc
		# Directories go too if they are empty and named after the project.
		directory=${file%/*}
		while [[ ${directory#"$prefix_of_manifest"} == *numachip* ]] &&
			rmdir "$destdir$directory" 2>/dev/null; do
			directory=${directory%/*}
		done
	done <"$manifest"
	rm "$manifest"
	rmdir --ignore-fail-on-non-empty "${manifest%/*}"
}

prefix_of_manifest=${3%/*/*/*}
if [[ $action == remove ]]; then
	[[ -f $manifest ]] || die "there is no $manifest, so nothing was installed with this prefix"
	remove_files
	exit
fi

mapfile -t files < <(find "$stage" ! -type d -printf '/%P\n')
for file in "${files[@]}"; do
	if [[ -e $destdir$file || -L $destdir$file ]] && ! grep -qsxF "$file" "$manifest"; then
		die "$destdir$file is there already, and is not ours; remove it, or choose another prefix"
	fi
done
[[ $action == add || ! -f $manifest ]] || remove_files

mkdir -p "${manifest%/*}"
printf '%s\n' "${files[@]}" >>"$manifest"
sort -uo "$manifest" "$manifest"
for file in "${files[@]}"; do
	mkdir -p "$destdir${file%/*}"
	cp -P --preserve=mode --remove-destination "$stage$file" "$destdir$file"
done
say "Installed the files listed in $manifest"
