/* SPDX-License-Identifier: GPL-2.0 */
/* The dashboard's files, which are built into the program. */
#ifndef DASHBOARD_ASSETS_H
#define DASHBOARD_ASSETS_H

enum asset_type {
	ASSET_PAGE,
	ASSET_STYLE,
	ASSET_SCRIPT,
	ASSET_MODULE,
};

struct asset {
	const char *path;
	enum asset_type type;
	const char *text;
};

/* The page is first, and each module follows those that it imports. A NULL path ends the list. */
extern const struct asset assets[];

#endif
