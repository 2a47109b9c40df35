// SPDX-License-Identifier: GPL-2.0
/* What an object tells of its variables and instructions, against what its program prints. */
#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cmocka.h>

#include "profiler/object.h"

#define PROGRAMS "build/tests/profiler/statics-"
#define MAX_FACTS 64
#define DAMAGED_COPIES 300

/* A line of a program's output, in words. */
struct fact {
	char text[512];
	char *words[8];
};

struct program {
	char *path;
	struct fact facts[MAX_FACTS];
	int fact_count;
	/* Its mapping of code. One that prints none is at the addresses in its file. */
	uint64_t start, offset;
};

static struct objects objects;

static uint64_t hex(const char *word)
{
	return strtoull(word, NULL, 16);
}

static uint64_t decimal(const char *word)
{
	return strtoull(word, NULL, 10);
}

static bool is_kind(const struct fact *fact, const char *kind)
{
	return !strcmp(fact->words[0], kind);
}

static struct program *run(const char *build)
{
	static struct program program;
	char *path = xasprintf(PROGRAMS "%s", build);
	FILE *output = popen(path, "r");

	free(program.path);
	program = (struct program){ realpath(path, NULL) };
	free(path);
	for (struct fact *fact = program.facts; fgets(fact->text, sizeof(fact->text), output);
	     fact++) {
		for (int i = 0; i < ARRAY_SIZE(fact->words); i++)
			fact->words[i] = strtok(i ? NULL : fact->text, " \n");
		if (is_kind(fact, "map")) {
			program.start = hex(fact->words[1]);
			program.offset = hex(fact->words[3]);
		}
		assert_true(++program.fact_count < MAX_FACTS);
	}
	assert_int_equal(pclose(output), 0);
	assert_true(program.fact_count > 0);
	return &program;
}

static struct object *open_object(const char *path)
{
	struct mapped_file file = { getpid(), INT64_MAX / 2, .path = path };
	struct stat status;
	struct object *object;

	assert_int_equal(stat(path, &status), 0);
	file.inode = status.st_ino;
	object = object_open(&objects, object_of_file(&objects, &file), getpid(), 0, 0);
	assert_non_null(object->elf);
	return object;
}

static int close_objects(void **state)
{
	objects_free(&objects);
	objects = (struct objects){ 0 };
	return 0;
}

static Dwarf_Addr address_of(const struct program *program, const struct object *object,
			     const char *word)
{
	Dwarf_Addr address = hex(word);

	if (program->start)
		assert_true(object_address_of(object, program->start, program->offset, address,
					      &address));
	return address;
}

static void check_variable(const struct program *program, struct object *object, char *const *words)
{
	Dwarf_Addr address = address_of(program, object, words[1]);
	struct variable *variable = object_variable(object, address);
	bool has_dwarf = !strstr(program->path, "-no-g");
	char *member;

	if (strstr(program->path, "-stripped")) {
		assert_null(variable);
		return;
	}
	assert_non_null(variable);
	assert_string_equal(variable->name, words[4]);
	assert_int_equal(variable->start, address_of(program, object, words[2]));
	assert_int_equal(variable->size, decimal(words[3]));
	assert_ptr_equal(object_variable(object, variable->start + variable->size - 1), variable);
	assert_ptr_not_equal(object_variable(object, variable->start + variable->size), variable);
	/* gcc's symbols do not tell the function. */
	assert_string_equal(variable->function ?: "-",
			    strstr(program->path, "gcc-no-g") ? "-" : words[5]);
	assert_int_equal(variable->line, has_dwarf ? decimal(words[6]) : 0);
	if (has_dwarf)
		assert_non_null(strstr(variable->file ?: "", "tools/tests/profiler/statics."));
	else
		assert_null(variable->file);
	member = variable_member(variable, address - variable->start);
	assert_string_equal(member ?: "-", has_dwarf ? words[7] : "-");
	free(member);
}

static struct location *decode(const struct program *program, struct object *object,
			       const struct fact *fact)
{
	struct location *location =
		object_locate(object, hex(fact->words[1]) - program->start + program->offset);

	location_decode(location);
	return location;
}

static void check_facts(const struct program *program, struct object *object)
{
	for (const struct fact *fact = program->facts; fact < program->facts + program->fact_count;
	     fact++) {
		Dwarf_Addr address;

		if (is_kind(fact, "data")) {
			check_variable(program, object, fact->words);
		} else if (is_kind(fact, "code")) {
			assert_int_equal(decode(program, object, fact)->width,
					 decimal(fact->words[2]));
			assert_int_equal(decode(program, object, fact)->is_exchange,
					 decimal(fact->words[3]));
		} else if (is_kind(fact, "outside")) {
			assert_false(object_address_of(object, program->start, program->offset,
						       hex(fact->words[1]), &address));
		}
	}
}

static void it_knows_a_build(void **state)
{
	struct program *program = run(*state);
	struct object *object = open_object(program->path);

	object_read_names(object);
	check_facts(program, object);
}

static void it_places_an_address_before_names_are_read(void **state)
{
	struct program *program = run("gcc");
	struct object *object = open_object(program->path);
	char *const *words = program->facts[2].words;
	Dwarf_Addr address = address_of(program, object, words[2]);

	object_read_names(object);
	assert_string_equal(object_variable(object, address)->name, words[4]);
}

static void it_names_the_piece_of_a_split_variable(void **state)
{
	struct object *object = open_object(run("clang")->path);
	FILE *nm = popen("nm " PROGRAMS "clang | grep ' split.1$'", "r");
	struct variable *variable;
	char line[64], *member;

	assert_non_null(fgets(line, sizeof(line), nm));
	pclose(nm);
	object_read_names(object);
	variable = object_variable(object, hex(line));
	assert_string_equal(variable->name, "split");
	member = variable_member(variable, 0);
	assert_string_equal(member ?: "-", ".second");
	free(member);
}

/* Returns its descriptor. @copy is a template for mkstemp(). */
static int copy_file(const char *path, char *copy)
{
	int from = open(path, O_RDONLY), to = mkstemp(copy);

	assert_true(sendfile(to, from, NULL, INT32_MAX) > 0);
	close(from);
	return to;
}

static void it_needs_no_file_once_names_are_read(void **state)
{
	struct program *program = run("gcc");
	char copy[] = "/tmp/statics-XXXXXX";
	int fd = copy_file(program->path, copy);
	struct object *object = open_object(copy);

	object_read_names(object);
	assert_int_equal(ftruncate(fd, 0), 0);
	unlink(copy);
	close(fd);
	check_facts(program, object);
}

static void it_decodes_nothing_from_a_library_that_has_changed(void **state)
{
	struct program *program = run("gcc");
	char copy[] = "/tmp/statics-XXXXXX";
	int fd = copy_file(program->path, copy);
	struct object *object = open_object(copy);
	const struct fact *code = program->facts;

	while (!is_kind(code, "code"))
		code++;
	object->is_system = true;
	object_read_names(object);
	assert_int_equal(decode(program, object, code)->width, decimal(code->words[2]));
	assert_int_equal(write(fd, "", 1), 1);
	assert_int_equal(decode(program, object, code + 1)->width, 0);
	unlink(copy);
	close(fd);
}

static void it_knows_the_c_library(void **state)
{
	void *library = dlopen("libc.so.6", RTLD_LAZY);
	char *unlock = dlsym(dlopen("libpthread.so.0", RTLD_LAZY), "pthread_spin_unlock");
	char *input = dlsym(library, "_IO_2_1_stdin_");
	struct location *location;
	struct object *object;
	Dl_info found;

	assert_true(dladdr(input, &found));
	object = open_object(found.dli_fname);
	object_read_names(object);
	assert_string_equal(object_variable(object, input + 8 - (char *)found.dli_fbase)->name,
			    "_IO_2_1_stdin_");

	/* It stores to an int, perhaps after an endbr64. */
	unlock += memcmp(unlock, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4;
	assert_true(dladdr(unlock, &found));
	object = open_object(found.dli_fname);
	object_read_names(object);
	location = object_locate(object, unlock - (char *)found.dli_fbase);
	location_decode(location);
	assert_int_equal(location->width, sizeof(pthread_spinlock_t));
}

/* Returns how many members were named. The variables' symbols are whole, and must be found. */
static int look_up_all(const struct program *program, struct object *object)
{
	int named = 0;

	for (const struct fact *fact = program->facts; fact < program->facts + program->fact_count;
	     fact++) {
		struct variable *variable;
		Dwarf_Addr address;
		char *member;

		if (!is_kind(fact, "data"))
			continue;
		address = address_of(program, object, fact->words[1]);
		variable = object_variable(object, address);
		assert_non_null(variable);
		assert_int_equal(variable->size, decimal(fact->words[3]));
		member = variable_member(variable, address - variable->start);
		named += !!member;
		free(member);
	}
	return named;
}

static void it_survives_damaged_dwarf(void **state)
{
	struct program *program = run(*state);
	struct object *whole = open_object(program->path);
	GElf_Shdr sections[2];
	int named, harmed = 0;
	unsigned int seed = 1;

	assert_non_null(gelf_getshdr(find_section(whole->elf, ".debug_info"), &sections[0]));
	assert_non_null(gelf_getshdr(find_section(whole->elf, ".debug_abbrev"), &sections[1]));
	object_read_names(whole);
	named = look_up_all(program, whole);
	for (int i = 0; i < DAMAGED_COPIES; i++) {
		const GElf_Shdr *section = &sections[i % 4 == 0];
		char copy[] = "/tmp/statics-XXXXXX";
		int fd = copy_file(program->path, copy);
		struct object *object;

		for (int j = 0; j <= i % 16; j++) {
			char byte = (char)rand_r(&seed);

			assert_int_equal(pwrite(fd, &byte, 1,
						(off_t)(section->sh_offset +
							rand_r(&seed) % section->sh_size)),
					 1);
		}
		close(fd);
		object = open_object(copy);
		object_read_names(object);
		unlink(copy);
		harmed += look_up_all(program, object) != named;
		close_objects(NULL);
	}
	assert_in_range(harmed, 1, DAMAGED_COPIES - 1);
}

#define TEST(test) cmocka_unit_test_teardown(test, close_objects)
#define TEST_OF(test, build)                                      \
	{                                                         \
#test " " build, test, NULL, close_objects, build \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_OF(it_knows_a_build, "gcc"),
		TEST_OF(it_knows_a_build, "gcc-lto"),
		TEST_OF(it_knows_a_build, "gcc-split"),
		TEST_OF(it_knows_a_build, "gcc-dwarf4-no-pie"),
		TEST_OF(it_knows_a_build, "gcc-no-g"),
		TEST_OF(it_knows_a_build, "g++"),
		TEST_OF(it_knows_a_build, "g++-lto"),
		TEST_OF(it_knows_a_build, "g++-types"),
		TEST_OF(it_knows_a_build, "clang"),
		TEST_OF(it_knows_a_build, "clang-split"),
		TEST_OF(it_knows_a_build, "clang-no-g"),
		TEST_OF(it_knows_a_build, "clang++"),
		TEST_OF(it_knows_a_build, "debug-file"),
		TEST_OF(it_knows_a_build, "stripped"),
		TEST_OF(it_knows_a_build, "dwz"),
		TEST_OF(it_knows_a_build, "fortran"),
		TEST(it_places_an_address_before_names_are_read),
		TEST(it_needs_no_file_once_names_are_read),
		TEST(it_decodes_nothing_from_a_library_that_has_changed),
		TEST(it_names_the_piece_of_a_split_variable),
		TEST(it_knows_the_c_library),
		TEST_OF(it_survives_damaged_dwarf, "gcc"),
		TEST_OF(it_survives_damaged_dwarf, "clang++"),
		TEST_OF(it_survives_damaged_dwarf, "fortran"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
