// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's way into the daemon's parsers. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "serve/parse.h"
#include "serve/query.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;
	char *text = strndup(bytes, size);
	struct http_request request;
	struct history_query query;
	struct address address;
	int early = http_parse(bytes, size / 2, &request);
	int status = http_parse(bytes, size, &request);

	/* How a request is cut into packets makes no difference, and none waits past the limit. */
	if ((early && early != status) || (!status && size >= HTTP_MAX_HEAD))
		abort();
	if (status == 200 &&
	    (*request.path != '/' || !memchr(request.path, 0, sizeof(request.path))))
		abort();

	if (!history_query_parse(text, &query) &&
	    (!(query.step >= 0) || query.since > query.until || query.choice.count > MAX_CHOSEN))
		abort();

	/* A port alone never listens beyond this machine. */
	if (address_parse(text, &address) && !strchr(text, ':') && !address.is_loopback)
		abort();
	free(text);
	return 0;
}
