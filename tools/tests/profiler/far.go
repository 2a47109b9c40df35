// SPDX-License-Identifier: GPL-2.0

// Fills 32 MiB on CPU 0, and adds it up on CPU 1.
package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

type ledger struct{ accounts []int }

func moveTo(cpu uint) {
	cpus := uint64(1) << cpu
	syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, 8, uintptr(unsafe.Pointer(&cpus)))
}

//go:noinline
func (l *ledger) open() {
	for i := 0; i < len(l.accounts); i += 512 {
		l.accounts[i] = i /* first touch */
	}
}

//go:noinline
func (l *ledger) balance() (sum int) {
	for i := 0; i < len(l.accounts); i += 8 {
		sum += l.accounts[i] /* reader */
	}
	return
}

func main() {
	runtime.LockOSThread()
	moveTo(0)
	l := ledger{make([]int, 4<<20)}
	l.open()
	moveTo(1)
	println(l.balance())
}
