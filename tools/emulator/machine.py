# SPDX-License-Identifier: GPL-2.0
"""The shape of an emulated machine, and the QEMU command line that makes it."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path

import acpi

TOP = Path(__file__).resolve().parents[2]
CACHE = Path(
    os.environ.get("NUMACHIP_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "numachip-pmu"
)
MAX_CPUS = 255
MAX_MISS_NS = 100_000
# A turn runs on to the end of a block of code, which must be a small part of it.
MIN_TURN, MAX_TURN = 100, 60_000
MIN_NODE_MB = 64
# The model numbers lines in 32 bits.
MAX_MEMORY_MB = 255 * 1024
KERNEL_HZ = 250
GUEST_ADDRESS = "10.0.2.15"


@dataclass(frozen=True)
class Model:
    """A model of chip. Its place in MODELS is its number on the control page."""

    module: str
    firmware: str
    pci_ids: tuple[int, ...]
    max_chips: int


MODELS = {
    "numachip1": Model("numachip_pmu.ko", "current", (0x0601, 0x0602), MAX_CPUS),
    "numachip2": Model("numachip2_pmu.ko", "numachip2", (0x0700,), 63),
}


def escape(value: object) -> str:
    """A path as part of a QEMU option, in which commas separate the parts."""
    return str(value).replace(",", ",,")


@dataclass(frozen=True)
class Machine:
    kernel: Path
    root: Path
    model: str
    chips: int
    cpus_per_chip: int
    nodes_per_chip: int
    interleave: bool
    clock_hz: int
    traffic: str
    miss_ns: int
    hit_ns: int
    turn: int | None
    memory: int | None
    remote_cache_mb: int | None
    ibs: bool
    no_ibs_on: list[int]
    firmware: str
    time: str
    forward: list[int]
    append: list[str]

    @property
    def cpus(self) -> int:
        return self.chips * self.cpus_per_chip

    @property
    def nodes(self) -> int:
        return self.chips * self.nodes_per_chip

    @property
    def node_mb(self) -> int:
        if self.memory is None:
            return max(2048 // max(self.nodes, 1), MIN_NODE_MB)
        return self.memory // max(self.nodes, 1)

    @property
    def server_mb(self) -> int:
        """0 if memory belongs to no server."""
        return self.node_mb * self.nodes_per_chip

    def problem(self) -> str | None:
        if self.chips < 1 or self.cpus_per_chip < 1 or self.cpus > MAX_CPUS:
            return f"there must be a chip, a CPU on each, and at most {MAX_CPUS} CPUs in all"
        if self.chips > MODELS[self.model].max_chips:
            return f"a machine has at most {MODELS[self.model].max_chips} of that model"
        if self.nodes_per_chip < 0 or self.cpus_per_chip % max(self.nodes_per_chip, 1):
            return "a chip's CPUs must divide evenly among its NUMA nodes"
        sockets = max(self.nodes, 1)
        cores = self.cpus // sockets
        if ((sockets - 1) << (cores - 1).bit_length()) + cores > MAX_CPUS:
            return (f"APIC ids end at {MAX_CPUS}, and each node takes a power of two of them;"
                    " choose such a number of CPUs for each")
        if self.nodes > 128:
            return "QEMU allows 128 NUMA nodes; try --nodes-per-chip 0"
        if self.interleave and self.nodes_per_chip:
            return "--interleave needs --nodes-per-chip 0"
        if not 1 <= self.clock_hz <= 10**9:
            return "the clock must be from 1 Hz to 1 GHz"
        if not self.nodes and (self.traffic == "programs" or self.remote_cache_mb is not None):
            return ("--traffic programs and --remote-cache-mb need memory that belongs to a"
                    " server, which --nodes-per-chip 0 takes away")
        if not (0 <= self.miss_ns <= MAX_MISS_NS and 0 <= self.hit_ns <= MAX_MISS_NS):
            return f"--miss-ns and --hit-ns must be from 0 to {MAX_MISS_NS}"
        if self.turn is not None and not MIN_TURN <= self.turn <= MAX_TURN:
            return f"--turn must be from {MIN_TURN} to {MAX_TURN}"
        least_mb = max(256, MIN_NODE_MB * self.nodes)
        if self.memory is not None and not least_mb <= self.memory <= MAX_MEMORY_MB:
            return f"--memory must be from {least_mb} to {MAX_MEMORY_MB} for this machine"
        if self.remote_cache_mb is not None and not 1 <= self.remote_cache_mb <= self.server_mb:
            return f"--remote-cache-mb must be from 1 to a server's memory, {self.server_mb}"
        if not all(0 <= chip < self.chips for chip in self.no_ibs_on):
            return f"--no-ibs-on takes chips from 0 to {self.chips - 1}"
        if self.no_ibs_on and not self.ibs:
            return "--no-ibs-on needs the IBS that --no-ibs takes away"
        return None

    def _processors(self) -> list[str]:
        sockets = max(self.nodes, 1)
        cores = self.cpus // sockets
        arguments = ["-cpu", "Opteron_G3,phys-bits=48,-misalignsse"]
        arguments += ["-smp", f"{self.cpus},sockets={sockets},cores={cores}"]
        arguments += ["-m", f"{self.node_mb * sockets}M"]
        for node in range(self.nodes):
            arguments += ["-object", f"memory-backend-ram,id=ram{node},size={self.node_mb}M"]
            arguments += ["-numa", f"node,nodeid={node},memdev=ram{node}"]
            arguments += ["-numa", f"cpu,node-id={node},socket-id={node}"]
        size = acpi.fabric_size(self.chips)
        for a, b in itertools.combinations(range(self.nodes), 2):
            distance = acpi.distance(a // self.nodes_per_chip, b // self.nodes_per_chip, size)
            arguments += ["-numa", f"dist,src={a},dst={b},val={distance}"]
        if self.time != "real":
            # QEMU keeps the HPET ticking after Linux has masked it, which would end each
            # leap over idle time within 4 ms.
            sleep = "on" if self.time == "paced" else "off"
            return arguments + ["-machine", "hpet=off", "-accel", "tcg",
                                "-icount", f"shift=1,sleep={sleep}"]
        return arguments + ["-accel", "tcg,thread=multi"]

    def _chips(self, exchange: Path) -> list[str]:
        size = acpi.fabric_size(self.chips)
        device = (
            f"numachip,model={list(MODELS).index(self.model)},"
            f"chips={self.chips},cpus-per-chip={self.cpus_per_chip},"
            f"size-x={size[0]},size-y={size[1]},clock-hz={self.clock_hz},"
            f"interleave={'on' if self.interleave else 'off'},"
            f"silent={'on' if self.traffic == 'programs' else 'off'},miss-ns={self.miss_ns},"
            f"hit-ns={self.hit_ns},turn={self.turn or 0},"
            f"ibs={'on' if self.ibs else 'off'},no-ibs-on={':'.join(map(str, self.no_ibs_on))},"
            f"remote-cache-mb={self.remote_cache_mb or self.server_mb // 8}"
        )
        bridges = (f"numachip-bridge,addr=1a.{function},multifunction=on,device-id={pci_id}"
                   for function, pci_id in enumerate(MODELS[self.model].pci_ids))
        return [
            *("-device", device),
            *("-device", "numachip-northbridge,addr=18.0"),
            *(word for bridge in bridges for word in ("-device", bridge)),
            *acpi.qemu_arguments(acpi.FIRMWARE[self.firmware], size, exchange),
        ]

    def _network(self) -> list[str]:
        if not self.forward:
            return []
        rules = "".join(f",hostfwd=tcp:127.0.0.1:{p}-{GUEST_ADDRESS}:{p}" for p in self.forward)
        return [
            *("-netdev", f"user,id=net,restrict=on,ipv6=off{rules}"),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
        ]

    def command_line(self, exchange: Path) -> list[str]:
        """QEMU's arguments. The guest can write to `exchange` and to nothing else."""
        shares = {
            "root": f"path={escape(self.root)},readonly=on,multidevs=remap",
            "exchange": f"path={escape(exchange)}",
        }
        # Emulated CPUs stall whenever the host is busy, which the checks of timers mistake
        # for broken hardware.
        cmdline = "console=ttyS0 loglevel=5 panic=-1 mitigations=off no_timer_check tsc=nowatchdog"
        # These take a third of a boot, for cryptography, BPF and tracing that no guest uses.
        cmdline += (" cryptomgr.notests initcall_blacklist=jent_mod_init,bpf_tcp_ca_kfunc_init,"
                    "bpf_dummy_struct_ops_init,ftrace_check_for_weak_functions")
        # An emulated CPU is so slow in an NMI that Linux would keep lowering its sample rate.
        cmdline += " sysctl.kernel.perf_cpu_time_max_percent=0"
        if self.time != "real":
            # The TSC counts nanoseconds, so Linux need not spin on each CPU to measure it.
            cmdline += f" tsc_early_khz=1000000 lpj={10**9 // KERNEL_HZ}"
        if self.time == "virtual":
            # Each wake-up of an idle guest costs the host real time.
            cmdline += " nowatchdog psi=0 cgroup_disable=memory sysctl.vm.stat_interval=600"
            cmdline += " sysctl.vm.compaction_proactiveness=0"
        arguments = [
            str(CACHE / "qemu/qemu"),
            *("-machine", "q35,sata=off,smbus=off", "-nodefaults", "-no-reboot"),
            *("-display", "none", "-L", "/usr/share/seabios", "-L", "/usr/share/qemu"),
            *("-kernel", str(self.kernel / "vmlinuz"), "-initrd", str(self.kernel / "initramfs")),
            *("-append", " ".join([cmdline, *self.append])),
            *("-serial", f"file:{exchange}/kernel.log"),
        ]
        # The clock can wait for the host only if QEMU sees a request as it is made.
        notice = f"ioeventfd={'on' if self.time == 'real' else 'off'}"
        arguments += ["-device", f"virtio-serial-pci,{notice}"]
        for tag, options in shares.items():
            arguments += ["-fsdev", f"local,id={tag},security_model=none,{options}"]
            arguments += ["-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag},{notice}"]
        return arguments + self._processors() + self._chips(exchange) + self._network()
