// SPDX-License-Identifier: GPL-2.0
/* A finding's data, and the code that uses it: as text and as JSON. */
#include <math.h>

#include "report.h"

#define SHOWN 4
#define MIN_SHOWN 0.05
#define SHARE_COLUMN 72

static char *describe_place(const struct code_site *place)
{
	if (place->file)
		return xasprintf("%s:%d", basename(place->file), place->line);
	return xstrdup(place->object ? basename(place->object) : "");
}

char *describe_where(const struct blamed_site *site)
{
	char *place = describe_place(site->caller.function ? &site->caller : &site->at), *text;

	if (!site->caller.function)
		return place;
	text = xasprintf("from %s %s", site->caller.function, place);
	free(place);
	return text;
}

static struct short_text format_size(double bytes)
{
	struct short_text size = format_bytes(bytes);

	if (bytes < 10000)
		sprintf(size.text, "%.0f byte%s", bytes, bytes == 1 ? "" : "s");
	return size;
}

const char *name_of_data(const struct run_data *data)
{
	static const char *const names[DATA_TYPES] = { [DATA_HEAP] = "[heap]",
						       [DATA_ANONYMOUS] = "[anonymous mapping]",
						       [DATA_KERNEL] = "[kernel]" };

	return data->name ?: names[data->type] ?: "[unknown]";
}

/* Such as "stats  (static, 16 bytes, solver.c:12)", to be freed. */
static char *describe_title(const struct blamed_data *blamed)
{
	const struct run_data *data = &blamed->data;
	const struct blamed_site *origin = &blamed->origin;
	char *text = NULL, *place = describe_place(&origin->at);
	size_t size;
	FILE *out = check_allocation(open_memstream(&text, &size));

	fputs(name_of_data(data), out);
	if (blamed->bytes > 0) {
		fprintf(out, "  (%s%s", data->type == DATA_STATIC ? "static, " : "",
			format_size(blamed->bytes).text);
		if (blamed->blocks > 1)
			fprintf(out, " in the %.0f sampled blocks", blamed->blocks);
		if (data->file)
			fprintf(out, ", %s:%d", basename(data->file), data->line);
		else if (origin->at.function && data->site > 0)
			fprintf(out, ", %s %s %s",
				data->type == DATA_HEAP ? "allocated by" : "first touched in",
				origin->at.function, place);
		/* The line of an xmalloc() says little by itself. */
		if (origin->at.function && origin->caller.function &&
		    strcasestr(origin->at.function, "alloc")) {
			free(place);
			place = describe_where(origin);
			fprintf(out, ", %s", place);
		}
		fputc(')', out);
	}
	free(place);
	return check_allocation(fclose(out) ? NULL : text);
}

static void print_users(FILE *out, const struct blamed_data *blamed)
{
	int member_width = 0, function_width = 0, where_width = 0;
	char *wheres[MAX_USERS];

	for (int i = 0; i < blamed->user_count; i++) {
		const struct data_user *user = &blamed->users[i];

		wheres[i] = describe_where(&user->site);
		member_width = MAX(member_width, user->member ? (int)strlen(user->member) + 2 : 0);
		function_width =
			MAX(function_width, (int)strnlen(user->site.at.function, WIDEST_COLUMN));
		where_width = MAX(where_width, (int)strnlen(wheres[i], WIDEST_COLUMN));
	}
	for (int i = 0; i < blamed->user_count; i++) {
		const struct data_user *user = &blamed->users[i];

		fputs("    ", out);
		if (!isnan(user->offset))
			fprintf(out, "+%-3.0f %-*s", user->offset, member_width,
				user->member ?: "");
		fprintf(out, "%-10s %-*s  %-*s  on chip%s %s\n",
			user->writes ? "written by" : "read by", function_width,
			user->site.at.function, where_width, wheres[i],
			strpbrk(user->chips, ",-") ? "s" : "", user->chips);
		free(wheres[i]);
	}
}

void print_data(FILE *out, const struct finding *finding)
{
	for (int i = 0; i < MIN(finding->data_count, SHOWN); i++) {
		const struct blamed_data *blamed = &finding->data[i];
		char *title;

		if (i && blamed->share < MIN_SHOWN)
			break;
		title = describe_title(blamed);
		fprintf(out, "  %-*s  %3.0f%%, %.0f sample%s\n", SHARE_COLUMN, title,
			100 * blamed->share, blamed->samples, blamed->samples == 1 ? "" : "s");
		print_users(out, blamed);
		free(title);
	}
}

json_t *site_to_json(const struct code_site *place, const char *key)
{
	if (!place->function)
		return json_null();
	return json_pack("{sosososo}", key, json_text_or_null(place->function), "object",
			 json_text_or_null(place->object), "file", json_text_or_null(place->file),
			 "line", json_number_or_null(place->file ? place->line : NAN));
}

json_t *sharing_to_json(enum sharing sharing)
{
	return json_text_or_null(!sharing ? NULL : sharing == SHARING_FALSE ? "false" : "true");
}

json_t *fix_to_json(enum fix fix)
{
	static const char *const names[FIXES] = {
		NULL,	     "pad",	    "lock",	     "atomic",	  "producer_consumer",
		"privatise", "first_touch", "allocate_once", "replicate", "interleave"
	};

	return json_text_or_null(names[fix]);
}

static json_t *users_to_json(const struct blamed_data *blamed)
{
	json_t *list = json_array();

	for (const struct data_user *user = blamed->users;
	     user < blamed->users + blamed->user_count; user++) {
		json_t *item = site_to_json(&user->site.at, "name");

		json_object_update_new(item,
				       json_pack("{so so so sb ss so}", "caller",
						 site_to_json(&user->site.caller, "name"), "offset",
						 json_number_or_null(user->offset), "member",
						 json_text_or_null(user->member), "writes",
						 user->writes, "chips", user->chips, "samples",
						 json_number_or_null(user->site.amount)));
		json_array_append_new(list, item);
	}
	return list;
}

json_t *data_to_json(const struct finding *finding)
{
	json_t *list = json_array();

	for (int i = 0; i < finding->data_count; i++) {
		const struct blamed_data *blamed = &finding->data[i];
		const struct code_site *origin = &blamed->origin.at;
		const struct run_data *data = &blamed->data;
		const char *file = data->file ?: origin->file;
		char *title = describe_title(blamed);

		json_array_append_new(
			list,
			json_pack("{so ss so so so so so so so so so so so}", "name",
				  json_text_or_null(name_of_data(data)), "type",
				  data_type_names[data->type], "title", json_text_or_null(title),
				  "function", json_text_or_null(origin->function), "file",
				  json_text_or_null(file), "line",
				  json_number_or_null(!file	 ? NAN :
						      data->file ? data->line :
								   origin->line),
				  "caller", site_to_json(&blamed->origin.caller, "name"), "bytes",
				  json_number_or_null(blamed->bytes > 0 ? blamed->bytes : NAN),
				  "share", json_number_or_null(blamed->share), "samples",
				  json_number_or_null(blamed->samples), "sharing",
				  sharing_to_json(blamed->sharing), "fix", fix_to_json(blamed->fix),
				  "users", users_to_json(blamed)));
		free(title);
	}
	return list;
}
