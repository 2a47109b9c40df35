// SPDX-License-Identifier: GPL-2.0
/* A finding's cache line, its data's parts and its lines of source, each added up over its time. */
#include "report.h"

json_t *line_user_to_json(const struct line_user *user)
{
	json_t *object = site_to_json(&user->at, "function");

	object = json_is_null(object) ? json_object() : object;
	json_object_update_new(object,
			       json_pack("{si so so so si sb}", "offset", user->offset, "width",
					 user->width ? json_integer(user->width) : json_null(),
					 "data", json_text_or_null(name_of_data(&user->data)),
					 "member", json_text_or_null(user->member), "thread",
					 user->thread, "writes", user->writes));
	return object;
}

json_t *blamed_line_to_json(const struct blamed_line *line)
{
	return json_pack("{so so si so}", "function", json_text_or_null(line->at.function), "file",
			 json_text_or_null(line->at.file), "line", line->at.line, "remark",
			 json_text_or_null(line->remark));
}

static json_t *cache_line_to_json(const struct details *details)
{
	struct breakdown totals = breakdown_totals(&details->line_samples);
	json_t *list = json_array();

	for_each_weight(each, &totals) {
		json_t *user = line_user_to_json(&details->users[each->key]);

		json_object_update_new(user, json_pack("{si so}", "chip", each->chip, "samples",
						       json_number_or_null(each->amount)));
		json_array_append_new(list, user);
	}
	free(totals.items);
	return list;
}

static json_t *parts_to_json(const struct details *details)
{
	struct breakdown totals = breakdown_totals(&details->part_samples);
	json_t *list = json_array();

	for_each_weight(each, &totals) {
		int part = each->key / 2;

		json_array_append_new(list,
				      json_pack("{so so si si sb so}", "offset",
						json_number_or_null(part * details->part_bytes),
						"bytes", json_number_or_null(details->part_bytes),
						"chip", each->chip, "home", each->home,
						"first_touch", each->key % 2, "samples",
						json_number_or_null(each->amount)));
	}
	free(totals.items);
	return list;
}

static json_t *lines_to_json(const struct details *details)
{
	json_t *list = json_array();

	for (int i = 0; i < details->line_count; i++) {
		json_t *line = blamed_line_to_json(&details->lines[i]);

		json_object_set_new(line, "share", json_number_or_null(share_of_line(details, i)));
		json_array_append_new(list, line);
	}
	return list;
}

json_t *details_to_json(const struct finding *finding)
{
	const struct details *details = &finding->details;

	return json_pack("{so so so}", "cache_line", cache_line_to_json(details), "parts",
			 parts_to_json(details), "lines", lines_to_json(details));
}
