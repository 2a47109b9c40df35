// SPDX-License-Identifier: GPL-2.0
/* The allocator's functions, as the program sees them. Each passes its call to the next library. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "logging.h"
#include "threads.h"
#include "tracked.h"

#define EXPORTED __attribute__((visibility("default")))
/* A wrapper's last call takes over its frame, so the usual path needs none. */
#define SLOW_PATH static __attribute__((noinline))
#define IN_WRAPPER static inline __attribute__((always_inline))
#define FIND(name) (next.name = dlsym(RTLD_NEXT, #name))

/* One calling address can take up only a quarter of the sites. */
#define VARIANT_BITS 0xff0

static void first_free(void *block);

static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void (*free)(void *block);
} next = { .free = first_free };

/* Before glibc 2.34, dlsym() asks for memory, but does without. No second thread exists yet. */
static bool find_next(void)
{
	static volatile bool has_begun;

	if (!has_begun) {
		has_begun = true;
		FIND(malloc);
		FIND(calloc);
		FIND(realloc);
		FIND(posix_memalign);
		FIND(aligned_alloc);
		FIND(memalign);
		FIND(valloc);
		FIND(free);
	}
	return next.free != first_free;
}

static void first_free(void *block)
{
	if (find_next())
		next.free(block);
}

/* All of C++ calls from one address, so the stack's depth and the size help to tell sites apart. */
IN_WRAPPER uint32_t site_of(size_t size)
{
	uintptr_t depth;

	__asm__("mov %%rsp, %0" : "=r"(depth));
	return hash_bits((uintptr_t)__builtin_return_address(0) +
				 ((depth + size * 2) & VARIANT_BITS),
			 SITE_BITS);
}

IN_WRAPPER void *logged(void *block, size_t size, uint32_t site)
{
	log_allocation(block, size, site, __builtin_frame_address(0));
	return block;
}

SLOW_PATH void *logged_malloc(size_t size, uint32_t site)
{
	return find_next() ? logged(next.malloc(size), size, site) : NULL;
}

EXPORTED void *malloc(size_t size)
{
	uint32_t site = site_of(size);

	return is_skipped(site, size) ? next.malloc(size) : logged_malloc(size, site);
}

SLOW_PATH void *logged_calloc(size_t count, size_t size, uint32_t site)
{
	return find_next() ? logged(next.calloc(count, size), count * size, site) : NULL;
}

EXPORTED void *calloc(size_t count, size_t size)
{
	uint32_t site = site_of(count * size);

	return is_skipped(site, count * size) ? next.calloc(count, size) :
						logged_calloc(count, size, site);
}

SLOW_PATH void *logged_realloc(void *block, size_t size, uint32_t site)
{
	if (may_be_tracked(block))
		log_free(block);
	return find_next() ? logged(next.realloc(block, size), size, site) : NULL;
}

EXPORTED void *realloc(void *block, size_t size)
{
	/* A buffer that grows has many sizes. */
	uint32_t site = site_of(0);

	return !may_be_tracked(block) && is_skipped(site, size) ? next.realloc(block, size) :
								  logged_realloc(block, size, site);
}

/* Few allocators have this, and a program may have a realloc() of its own. */
EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
	if (!__builtin_mul_overflow(count, size, &size))
		return realloc(block, size);
	errno = ENOMEM;
	return NULL;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
	int error = find_next() ? next.posix_memalign(block, alignment, size) : ENOMEM;

	logged(error ? NULL : *block, size, site_of(size));
	return error;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return find_next() ? logged(next.aligned_alloc(alignment, size), size, site_of(size)) :
			     NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return find_next() ? logged(next.memalign(alignment, size), size, site_of(size)) : NULL;
}

EXPORTED void *valloc(size_t size)
{
	return find_next() ? logged(next.valloc(size), size, site_of(size)) : NULL;
}

SLOW_PATH void logged_free(void *block)
{
	log_free(block);
	next.free(block);
}

EXPORTED void free(void *block)
{
	if (may_be_tracked(block))
		logged_free(block);
	else
		next.free(block);
}

/* Our mappings would become resident, and count against the program's limit. */
EXPORTED int mlockall(int flags)
{
	if (flags & MCL_CURRENT)
		log_leave();
	return (int)syscall(SYS_mlockall, flags);
}

/* This is for a program whose script has replaced the ASAN_OPTIONS that the recorder set. */
EXPORTED const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
	return ASAN_BEHIND_PRELOAD;
}
