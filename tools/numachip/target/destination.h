/* SPDX-License-Identifier: GPL-2.0 */
/* Where results go, without harm to what is there already or to others who write there. */
#ifndef TARGET_DESTINATION_H
#define TARGET_DESTINATION_H

#include "job.h"

/* How the user has named it: with -o, --pattern or --log-fd. */
enum destination_form {
	BY_PATH = 1,
	BY_PATTERN,
	BY_DESCRIPTOR,
};

struct destination {
	/* NULL for standard output, or for standard error if a command has that. */
	char *path;
	bool is_standard_error;
	enum destination_form form;
	/* It will hold a command line or a profile, so only its owner may read it. */
	bool is_private;
	/* Our caller has opened it for us, so it is not ours to empty, move or lock. */
	bool is_inherited;
	/* We have created it. */
	bool is_new;
	FILE *stream;
	char *buffer;
};

void destination_choose(struct destination *destination, enum destination_form form,
			const char *value);
/* Without a path, a table leaves standard output to @job's command, and other results take it. */
void destination_part_from(struct destination *destination, struct job *job, bool is_table);
/* Whether it is the pipe or the file that standard output goes to. */
bool destination_is_standard_output(const struct destination *destination);
const char *destination_name(const struct destination *destination);
/* Whether it is, or would be, a regular file that is ours alone. */
bool destination_is_plain(const struct destination *destination);

/* That of a new file, before the umask. */
mode_t destination_mode(const struct destination *destination);
/* Returns a descriptor, and leaves the contents alone. Exits if another of us writes there. */
int destination_open(struct destination *destination);
/* Keep others of us off the file, for as long as @fd is open. */
void destination_lock(const struct destination *destination, int fd);

/* The same as a stream, whose flushes are single writes. */
FILE *destination_stream(struct destination *destination);
/* Call this once there is something to put in the place of the old contents. */
void destination_empty(const struct destination *destination);
void destination_close(struct destination *destination);

#endif
