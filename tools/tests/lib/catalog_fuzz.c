// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's way into the parser of metric files. */
#include <stdlib.h>
#include <string.h>

#include "../../lib/catalog.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct formula_inputs inputs = { { 0, 1, 2, 1e18, 4, 0, 6, 7 }, 1, 2, 3 };
	struct numachip_catalog *catalog = catalog_create(models);

	/* A failure names the file and a line, and adds nothing. */
	if (catalog_add_text(catalog, "f", (const char *)data, size) &&
	    (strncmp(numachip_error(), "f:", 2) != 0 || atoi(numachip_error() + 2) < 1 ||
	     catalog->count || catalog->group_count))
		abort();

	for (int i = 0; i < catalog->count; i++)
		formula_evaluate(&catalog->metrics[i]->formula, &inputs);
	numachip_catalog_free(catalog);
	return 0;
}
