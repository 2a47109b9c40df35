// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/alloc.h"
#include "source.h"

#define MAGIC "\x1f\x8b\x08"
#define MAGIC_SIZE 3
#define GZIP_WINDOW (16 + MAX_WBITS)

/* Whether there are @wanted bytes of input, after reading more if need be. */
static bool has_input(struct source *source, size_t wanted)
{
	z_stream *stream = &source->stream;

	while (stream->avail_in < wanted) {
		ssize_t count;

		memmove(source->input, stream->next_in, stream->avail_in);
		stream->next_in = source->input;
		count = read(source->fd, source->input + stream->avail_in,
			     sizeof(source->input) - stream->avail_in);
		if (count < 0)
			source->problem = strerror(errno);
		if (count <= 0)
			return false;
		stream->avail_in += count;
		source->packed_bytes += count;
	}
	return true;
}

static bool is_at_magic(struct source *source)
{
	return has_input(source, MAGIC_SIZE) && !memcmp(source->stream.next_in, MAGIC, MAGIC_SIZE);
}

void source_open(struct source *source, int fd)
{
	*source = (struct source){ .fd = fd, .stream.next_in = source->input };
	if (inflateInit2(&source->stream, GZIP_WINDOW) != Z_OK)
		fatal(EXIT_FAILURE, "out of memory");
}

static void skip(z_stream *stream, long count)
{
	stream->next_in += count;
	stream->avail_in -= count;
}

/* After a cut, the start of the next recording has been taken for more of this one. */
static void find_next_member(struct source *source)
{
	z_stream *stream = &source->stream;
	long taken = MIN((long)stream->total_in - 1, stream->next_in - source->input);
	const unsigned char *next =
		memmem(stream->next_in - taken, taken + MIN(stream->avail_in, MAGIC_SIZE - 1),
		       MAGIC, MAGIC_SIZE);

	/* A cut at a flush makes the very next byte fail, and has lost nothing. */
	source->is_damaged |= next != stream->next_in - 1;
	if (next)
		skip(stream, next - stream->next_in);
}

/* A member may begin and end in the middle of a line, so this can return 0. */
static size_t read_member(struct source *source, char *buffer, size_t size)
{
	z_stream *stream = &source->stream;
	bool is_drained = !has_input(source, 1);
	int result;

	stream->next_out = (unsigned char *)buffer;
	stream->avail_out = size - 1;
	result = inflate(stream, Z_NO_FLUSH);
	source->is_in_member = result == Z_OK;

	if (result == Z_BUF_ERROR && is_drained) {
		source->problem = source->problem ? source->problem : "it is cut off";
	} else if (result != Z_OK && result != Z_STREAM_END) {
		find_next_member(source);
		*stream->next_out++ = '\n';
	}
	return (char *)stream->next_out - buffer;
}

/* Up to the next byte that could begin a member. */
static size_t read_plain(struct source *source, char *buffer, size_t size)
{
	z_stream *stream = &source->stream;
	const unsigned char *next;

	size = MIN(size, stream->avail_in);
	next = memchr(stream->next_in + 1, *MAGIC, size - 1);
	if (next)
		size = next - stream->next_in;
	memcpy(buffer, stream->next_in, size);
	skip(stream, (long)size);
	return size;
}

size_t source_read(struct source *source, char *buffer, size_t size)
{
	size_t count = 0;

	while (!count && (source->is_in_member || has_input(source, 1))) {
		if (!source->is_in_member && is_at_magic(source)) {
			inflateReset(&source->stream);
			source->is_in_member = true;
		}
		count = (source->is_in_member ? read_member : read_plain)(source, buffer, size);
	}
	source->unpacked_bytes += count;
	if (source->unpacked_bytes >
	    (FREE_UNPACKED_MIB << 20) + MAX_UNPACKED_RATIO * source->packed_bytes)
		source->limit = STRINGIFY(MAX_UNPACKED_RATIO) " times its size when it is unpacked";
	return source->limit ? 0 : count;
}

void source_close(struct source *source)
{
	inflateEnd(&source->stream);
	close(source->fd);
}
