#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build Debian 13's QEMU 10.0 with the NumaChip device in it, as CACHE/qemu/qemu.

# shellcheck source=tools/emulator/setup/archive.sh
. "$(dirname "$0")/archive.sh"

dir=$cache/qemu
device_dir=$dir/src/hw/misc/numachip
device_files=("$top"/tools/emulator/{include,model,qemu}/*.[ch] "$top"/tools/emulator/qemu/meson.build)
patches=("$top"/tools/emulator/qemu/*.diff)

configure() {
	say "Fetching QEMU's source"
	rm -rf "$dir"
	mkdir -p "$dir/build"
	update_private_apt trixie
	cd "$dir"
	logged "$dir/fetch.log" private_apt trixie apt-get source qemu
	mv qemu-*/ src
	rm qemu_*
	unpack_packages trixie "$dir/meson" meson

	cat "${patches[@]}" | patch -d src -p1 --quiet --forward
	echo "subdir('numachip')" >>src/hw/misc/meson.build
	install_device
	cp "$top/tools/emulator/qemu/devices.mak" src/configs/devices/x86_64-softmmu/numachip.mak

	# Its hardening against hostile guests would slow down every instruction of ours.
	say "Configuring QEMU"
	cd build
	logged "$dir/configure.log" ../src/configure --target-list=x86_64-softmmu \
		--without-default-features --without-default-devices \
		--with-devices-x86_64=numachip --disable-download --python=/usr/bin/python3 \
		--enable-tcg --enable-plugins --disable-fdt \
		--enable-virtfs --enable-attr --enable-cap-ng --enable-slirp \
		--disable-install-blobs --disable-debug-info --disable-werror \
		--disable-qom-cast-debug --disable-stack-protector --disable-pie \
		--extra-cflags='-ftrivial-auto-var-init=uninitialized -fzero-call-used-regs=skip' \
		--extra-ldflags=-no-pie --firmwarepath=/usr/share/seabios:/usr/share/qemu
	echo "$1" >"$dir/build/.stamp"
}

install_device() {
	rm -rf "$device_dir"
	mkdir "$device_dir"
	cp "${device_files[@]}" "$device_dir"
}

need_packages build-essential dpkg-dev patch ninja-build pkg-config python3 python3-venv \
	libglib2.0-dev libcap-ng-dev libattr1-dev libslirp-dev zlib1g-dev seabios qemu-system-data
lock qemu

# Debian 12's own meson is too old for this QEMU.
export PYTHONPATH=$dir/meson/usr/lib/python3/dist-packages

configuration=$(digest "$top"/tools/emulator/{setup/qemu.sh,qemu/devices.mak} "${patches[@]}")
is_current "$dir/build" "$configuration" || configure "$configuration"

device=$(digest "${device_files[@]}")
if ! is_current "$dir" "$device"; then
	say "Building QEMU with the NumaChip device (a few minutes the first time)"
	install_device
	logged "$dir/build.log" ninja -C "$dir/build" -j "$(nproc)" qemu-system-x86_64
	# A new file, so that running machines keep the old one.
	install "$dir/build/qemu-system-x86_64" "$dir/qemu"
	echo "$device" >"$dir/.stamp"
fi
