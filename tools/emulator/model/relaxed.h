/* SPDX-License-Identifier: GPL-2.0 */
/* For words that several CPUs' threads use with no lock, and that order nothing else. */
#ifndef MODEL_RELAXED_H
#define MODEL_RELAXED_H

#define relaxed_read(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define relaxed_write(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#define relaxed_add(word, value) __atomic_fetch_add(word, value, __ATOMIC_RELAXED)
#define relaxed_swap(word, value) __atomic_exchange_n(word, value, __ATOMIC_RELAXED)

#endif
