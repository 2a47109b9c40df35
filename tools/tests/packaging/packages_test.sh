#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install, use, upgrade and remove, in a copy of a plain Debian 12 that a guest then boots.

# shellcheck source=selftests/ktap.sh
. "$(dirname "$0")/../../../selftests/ktap.sh"

cd "$(dirname "$0")/../../.." || exit
cache=${NUMACHIP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/numachip-pmu}

new_root() {
	root=$scratch/root
	cp -a "$cache/debian-root" "$root"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
}

# The mounts go with the namespace, so that removing the root cannot reach the host.
inside() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount sh -c 'mount --bind /dev "$0/dev" && mount -t proc proc "$0/proc" &&
		exec chroot "$0" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root \
		DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 bash -ec "$1"' "$root" "$1"
}

boot() {
	tools/emulator/boot.py --kernel 6.1 --chips 2 --cpus-per-chip 1 --no-load --timeout 600 \
		--traffic profiles --root "$root" --systemd "${@:2}" "set -e; $1"
}

# All but logs, caches and the key with which DKMS signs any module.
files() {
	(cd "$root" && find . -path ./tmp -prune -o ! -type d -print) |
		grep -vE '^\./(var/(log|cache)/|root/\.cache|var/lib/dkms/mok\.|var/lib/dpkg/.*(-old|Lock))' |
		sort
}

# shellcheck disable=SC2016 # the guest expands these
COUNTS='
	udevadm settle
	grep -q ^numachip_pmu /proc/modules
	perf stat -a -x, -e numachip/rem_hreq_ctag_miss/ sleep 1 2>&1 | grep "^[1-9][0-9]*,"
	numachip stat -- sleep 1 2>&1 | grep -E "^total +[0-9.]+%"
	nc_perf -counter-start 1 0 1 6
	nc_perf -counter-read 1 0 | grep "= [1-9]"

	systemctl start numachip
	for try in $(seq 60); do
		{ printf "GET /metrics HTTP/1.0\r\n\r\n" >&0; cat; } <>/dev/tcp/127.0.0.1/9747 |
			grep -m1 "^numachip_events_total.* [1-9]" && break
		sleep 1
	done 2>/dev/null
	test $try -lt 60
	grep -E "^CapPrm:\s0+$" /proc/$(systemctl show -P MainPID numachip)/status
'

COUNTS_ON_THE_SECOND='
	udevadm settle
	grep -q ^numachip2_pmu /proc/modules
	test ! -e /sys/module/numachip_pmu
	perf stat -a -x, -e numachip2/ht_in_read_block/ sleep 1 2>&1 | grep "^[1-9][0-9]*,"
	numachip stat -- sleep 1 2>&1 | grep -E "^total +[0-9.]+%"
'

# The first mistake cannot be parsed, and the second names no metric.
# shellcheck disable=SC2016 # the guest expands these
GIVES_UP='
	for options in --banana "-M banana"; do
		echo "OPTIONS=$options" >/etc/default/numachip
		systemctl reset-failed numachip
		systemctl restart numachip
		for try in $(seq 100); do
			systemctl is-failed -q numachip && break
			sleep 1
		done
		systemctl is-failed numachip
	done
'

test_lintian_finds_nothing() {
	lintian --fail-on error,warning build/deb/*.changes
}

test_packages_install_count_upgrade_and_go() {
	new_root
	files >"$scratch/before"
	mkdir "$root/tmp/old" "$root/tmp/new"
	cp build/deb/*.deb "$root/tmp/old"
	cp build/deb-next/*.deb "$root/tmp/new"

	inside 'dpkg -i /tmp/old/*.deb
		cc -o /opt/example /usr/share/doc/libnumachip-dev/examples/example.c -lnumachip
		python3 -c "import numachip; numachip.region"
		grep -q "Dan Vanderkam" /usr/share/doc/numachip-tools/copyright
		grep -q "Permission is hereby granted" /usr/share/doc/numachip-tools/copyright'
	boot "$COUNTS /opt/example; $GIVES_UP"
	boot "$COUNTS_ON_THE_SECOND" --model numachip2
	rm "$root/opt/example"

	inside 'dpkg -i /tmp/new/*.deb'
	local version
	version=$(dpkg-deb -f build/deb-next/numachip-pmu-dkms_*.deb Version)
	expect_equal "numachip-pmu/$version installed" \
		"$(inside 'dkms status' | awk '{ sub(/,/, "", $1); print $1, $NF }')"
	expect_equal "numachip $version" "$(inside 'numachip --version')"

	inside 'dpkg --purge numachip-pmu-dkms numachip-tools libnumachip1 libnumachip-dev python3-numachip'
	files | diff "$scratch/before" -
	expect_equal "" "$(find "$root" -path "$root/tmp" -prune -o -name '*numachip-*' -print)"
}

test_a_clone_installs_counts_and_goes() {
	new_root
	git clone -q "file://$(git rev-parse --path-format=absolute --git-common-dir)" "$root/tmp/clone"
	git -C "$root/tmp/clone" checkout -q "$(git rev-parse HEAD)"
	files >"$scratch/before"

	inside 'cd /tmp/clone; make -j2 install; mv /tmp/clone /tmp/moved'
	boot "PATH=/usr/local/bin:\$PATH; $COUNTS"
	inside 'cd /tmp/moved; make uninstall'
	files | diff "$scratch/before" -

	# shellcheck disable=SC2016 # the chroot expands it
	inside 'cd /tmp/moved; git clean -qdxf; dkms install . -k $(ls /lib/modules)'
	inside 'ls /lib/modules/*/updates/dkms/numachip_pmu.ko'
}

test_performance_co_pilot_counts() {
	new_root
	cp build/deb/numachip-pmu-dkms_*.deb "$root/tmp"
	inside 'dpkg -i /tmp/*.deb; apt-get update; apt-get install -y --no-install-recommends pcp'
	printf '%s\n' '[dynamic]' numachip.rem_hreq_ctag_miss numachip.chip_cycles \
		>"$root/etc/pcp/perfevent/perfevent.conf"

	boot 'udevadm settle; systemctl start pmcd
		cd /var/lib/pcp/pmdas/perfevent; ./Install </dev/null
		for sample in 1 2; do
			pminfo -f perfevent.hwcounters.numachip.{rem_hreq_ctag_miss,chip_cycles}.value
			sleep 3
		done' | tee "$scratch/out"

	# Misses a clock in the emulator's cpu-bound and streaming profiles, on chips 0 and 1.
	awk '/inst .*value/ { v[n++] = $NF }
		END {
			first = (v[4] - v[0]) / (v[6] - v[2]); second = (v[5] - v[1]) / (v[7] - v[3])
			exit !(n == 8 && first > 0.002 && first < 0.005 && second > 0.06 && second < 0.08)
		}' "$scratch/out"
}

run_tests
