// SPDX-License-Identifier: GPL-2.0
//! Fills 32 MiB on CPU 0, and adds it up on CPU 1.

extern "C" {
    fn sched_setaffinity(pid: i32, size: usize, cpus: *const u64) -> i32;
}

fn move_to(cpu: u32) {
    assert_eq!(unsafe { sched_setaffinity(0, 8, &(1 << cpu)) }, 0);
}

struct Ledger(Vec<u64>);

trait Balance {
    fn balance(&self) -> u64;
}

impl Balance for Ledger {
    #[inline(never)]
    fn balance(&self) -> u64 {
        self.0.iter().step_by(8).sum() /* reader */
    }
}

#[inline(never)]
fn open_accounts(count: u64) -> Ledger {
    Ledger((0..count).collect()) /* first touch */
}

fn main() {
    move_to(0);
    let ledger = open_accounts(4 << 20);
    move_to(1);
    println!("{}", ledger.balance());
}
