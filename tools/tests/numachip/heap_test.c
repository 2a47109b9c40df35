// SPDX-License-Identifier: GPL-2.0
/* The preloaded library and the recorder's side together, against what allocator.c claims. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/heap_log.h"
#include "profiler/heap.h"
#include "claim.h"

#define ALLOCATOR "build/tests/allocator "
#define OUTPUT_SIZE 65536
/* It compiles standard input, and runs the result. */
#define BUILD_AND_RUN(options, source, prefix)                                              \
	"d=$(mktemp -d) && trap 'rm -r $d' EXIT && echo '" source "' | cc -o $d/p " options \
	" -x c - && " prefix " $d/p 2>&1"

static void check_claim(struct heap *heap, const struct claim *claim)
{
	struct heap_block *block = heap_find(heap, claim->pid, claim->address, claim->time);

	if (block ? claim->kind == UNKNOWN : claim->kind == NAMED)
		fail_msg("allocator.c:%d: %s", claim->line, block ? "has a name" : "has no name");
	if (!block)
		return;
	assert_int_equal(block->start, claim->start);
	assert_int_equal(block->size, claim->size);
	assert_int_equal(block->call->tid, claim->tid);
	assert_in_range(block->call->time, claim->allocated_after, claim->time);
	assert_non_null(memmem(block->call->stack, block->call->stack_size, &claim->outer_return,
			       sizeof(claim->outer_return)));
}

static void check_claims(struct heap *heap, const struct claim *claims, size_t count)
{
	int64_t now = now_ns();

	heap_update(heap);
	for (size_t i = 0; i < count; i++)
		check_claim(heap, &claims[i]);
	heap_sweep(heap, now);
}

static void check_scene(void **state)
{
	char *command = xasprintf(ALLOCATOR "%s", (const char *)*state);
	struct heap *heap = heap_start();
	struct claim *claims = NULL, claim;
	size_t count = 0, room = 0;
	int in[2], out[2], status;
	pid_t pid;

	assert_non_null(heap);
	assert_false(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC));
	pid = fork();
	if (!pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execl(strtok(command, " "), command, *state, NULL);
		_exit(EXIT_FAILURE);
	}
	close(in[0]);
	close(out[1]);
	while (read(out[0], &claim, sizeof(claim)) == sizeof(claim)) {
		if (claim.kind != PAUSE) {
			APPEND(claims, count, room) = claim;
			continue;
		}
		check_claims(heap, claims, count);
		count = 0;
		assert_int_equal(write(in[1], "", 1), 1);
	}
	assert_true(count);
	check_claims(heap, claims, count);
	heap_end(heap);
	close(in[1]);
	close(out[0]);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
	free(claims);
	free(command);
}

static void read_output(const char *command, char *output)
{
	FILE *stream = popen(command, "r");

	output[fread(output, 1, OUTPUT_SIZE - 1, stream)] = '\0';
	assert_int_equal(pclose(stream), 0);
}

static void check_same_output(void **state)
{
	static char without[OUTPUT_SIZE], with[OUTPUT_SIZE];
	struct heap *heap;

	read_output(*state, without);
	heap = heap_start();
	assert_non_null(heap);
	read_output(*state, with);
	heap_end(heap);
	assert_string_equal(with, without);
}

static void the_log_is_private_and_has_its_name(void **state)
{
	static char output[OUTPUT_SIZE];
	struct heap *heap = heap_start();
	int id = atoi(getenv(HEAP_LOG_VARIABLE) ?: "");
	struct shmid_ds segment;

	read_output("grep -c " HEAP_LOG_NAME " /proc/self/maps", output);
	assert_string_equal(output, "1\n");
	assert_int_equal(shmctl(id, IPC_STAT, &segment), 0);
	assert_int_equal(segment.shm_perm.mode & 0777, 0600);
	heap_end(heap);
	assert_int_equal(shmctl(id, IPC_STAT, &segment), -1);
}

static void the_users_preload_stays(void **state)
{
	static char output[OUTPUT_SIZE];
	struct heap *heap;

	setenv("LD_PRELOAD", "libmemusage.so", true);
	heap = heap_start();
	read_output("exec " ALLOCATOR "addresses 2>&1", output);
	heap_end(heap);
	assert_string_equal(getenv("LD_PRELOAD"), "libmemusage.so");
	unsetenv("LD_PRELOAD");
	assert_null(getenv(HEAP_LOG_VARIABLE));
	/* That library's table has a row for each size that it was asked for. */
	assert_non_null(strstr(output, " 8192-8207 "));
}

#define SCENE(name, scene)                                  \
	{                                                   \
		name, check_scene, .initial_state = (scene) \
	}
#define SAME(name, command)                                         \
	{                                                           \
		name, check_same_output, .initial_state = (command) \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE("each function's block is named until it is freed", "every_function"),
		SCENE("every large temporary is named", "temporaries"),
		SCENE("a busy site leaves others their budget", "after_churn"),
		SCENE("old small blocks make room for new ones", "crowded"),
		SCENE("no block gets the name of an earlier one", "swapping"),
		SCENE("ended threads leave their blocks and give back their rings",
		      "short_threads"),
		SCENE("frees that find no room leave no name behind", "full_ring"),
		SCENE("a child inherits blocks and then has its own", "forks"),
		SCENE("an exec ends all blocks", "exec"),
		SCENE("so does an exec in a later thread", "exec_in_thread"),
		SCENE("the copy stops at the stack's end and keeps errno", "stack_end"),
		SCENE("garbage in some rings does not harm the others", "scribble"),
		SCENE("a program can outlive the recorder", "outlive"),
		SAME("blocks are where they would have been", "setarch -R " ALLOCATOR "addresses"),
		SAME("AddressSanitizer starts",
		     BUILD_AND_RUN("-fsanitize=address", "int main(void) {}", "")),
		SAME("AddressSanitizer starts with other options",
		     BUILD_AND_RUN("-fsanitize=address", "int main(void) {}", "ASAN_OPTIONS=")),
		SAME("mlockall() does not lock the log",
		     BUILD_AND_RUN("-include stdlib.h -include sys/mman.h -include sys/resource.h",
				   "int main(void) { struct rusage u; void *p = malloc(1 << 20);"
				   " mlockall(MCL_CURRENT); free(p); free(malloc(1 << 20));"
				   " getrusage(RUSAGE_SELF, &u); return u.ru_maxrss > 100000; }",
				   "")),
		cmocka_unit_test(the_log_is_private_and_has_its_name),
		cmocka_unit_test(the_users_preload_stays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
