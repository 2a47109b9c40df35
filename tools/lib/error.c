// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../common/text.h"
#include "error.h"

static __thread char message[1024];

void set_error(const char *format, ...)
{
	/* The arguments may include the previous message. */
	char text[sizeof(message)];
	int saved_errno = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	replace_controls(text, '?');
	memcpy(message, text, strlen(text) + 1);
	errno = saved_errno;
}

int fail_unknown(const char *kind, const struct suggestion *suggestion)
{
	return fail(ENOENT, "no %s '%.80s'; %s", kind, suggestion->typed,
		    advise(suggestion, "", "see: numachip list").text);
}

const char *numachip_error(void)
{
	return message;
}

const char *numachip_version(void)
{
	return NUMACHIP_VERSION;
}
