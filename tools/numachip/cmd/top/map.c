// SPDX-License-Identifier: GPL-2.0
/* The chips as tiles, in the order of their numbers. */
#include <sys/param.h>

#include "screen.h"

#define SMALL_TILE 5

static void draw_tile(const struct view *view, int row, int y, int x, int width, struct scale scale)
{
	int level = heat_level(scale, view, 0, row, view->column);
	char value[VALUE_TEXT_SIZE] = "";

	if (width > SMALL_TILE)
		view_format(value, view, row, view->column);
	put(y, x, heat_colour(level) | (row == view->selected ? A_REVERSE : 0), "%3d%c%*s",
	    view_row(view, row)->chip, heat_mark(level), width - SMALL_TILE, value);
}

/* With values if every chip then fits, and else as small tiles that scroll. */
int draw_map(struct view *view, int lines)
{
	struct scale scale = view_scale(view, view->column, 1);
	char value[VALUE_TEXT_SIZE];
	int width = 16, line;

	for (int row = 0; row < view->chips; row++) {
		int length = view_format(value, view, row, view->column);

		width = MAX(width, length + SMALL_TILE + 1);
	}
	if (COLS / width * lines < view->chips)
		width = SMALL_TILE;
	view->per_line = MAX(COLS / width, 1);

	line = view->selected / view->per_line;
	if (view->per_line * lines >= view->chips)
		view->first_line = 0;
	view->first_line = MAX(MIN(view->first_line, line), line - lines + 1);

	line = 0;
	for (int row = view->first_line * view->per_line; row < view->chips; row++) {
		if (row / view->per_line - view->first_line == lines)
			break;
		line = row / view->per_line - view->first_line;
		draw_tile(view, row, HEADER_LINES + line, row % view->per_line * width, width,
			  scale);
	}
	return HEADER_LINES + line + 1;
}
