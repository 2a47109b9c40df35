#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build Debian's QEMU with the NumaChip device in it, as CACHE/qemu/qemu.

# shellcheck source=tools/emulator/setup/common.sh
. "$(dirname "$0")/common.sh"

dir=$cache/qemu
device_dir=$dir/src/hw/misc/numachip
device_files=("$top"/tools/emulator/{model,qemu}/*.[ch] "$top"/tools/emulator/qemu/meson.build)

configure() {
	say "Fetching QEMU's source"
	rm -rf "$dir"
	mkdir -p "$dir/build"
	update_private_apt
	cd "$dir"
	logged "$dir/fetch.log" private_apt apt-get source qemu
	mv qemu-*/ src
	rm qemu_*

	echo "subdir('numachip')" >>src/hw/misc/meson.build
	install_device
	cp "$top/tools/emulator/qemu/devices.mak" src/configs/devices/x86_64-softmmu/numachip.mak

	say "Configuring QEMU"
	cd build
	logged "$dir/configure.log" ../src/configure --target-list=x86_64-softmmu \
		--without-default-features --without-default-devices \
		--with-devices-x86_64=numachip --with-git-submodules=ignore \
		--enable-tcg --enable-fdt=system \
		--enable-virtfs --enable-attr --enable-cap-ng --enable-slirp \
		--disable-install-blobs --disable-debug-info --disable-werror \
		--disable-qom-cast-debug --firmwarepath=/usr/share/seabios:/usr/share/qemu
	echo "$1" >"$dir/build/.stamp"
}

install_device() {
	rm -rf "$device_dir"
	mkdir "$device_dir"
	cp "${device_files[@]}" "$device_dir"
}

need_packages build-essential dpkg-dev meson ninja-build pkg-config python3 libglib2.0-dev \
	libpixman-1-dev libcap-ng-dev libattr1-dev libslirp-dev libfdt-dev zlib1g-dev \
	seabios qemu-system-data
lock qemu

configuration=$(digest "$top/tools/emulator/setup/qemu.sh" "$top/tools/emulator/qemu/devices.mak")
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
