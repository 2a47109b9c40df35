/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, and the parts of top's picture. */
#ifndef TOP_SCREEN_H
#define TOP_SCREEN_H

#include <curses.h>

#include "view.h"

/* The smallest window has no room for the line of findings. */
#define SHOWS_FINDINGS (LINES > 8)
#define HEADER_LINES (4 + SHOWS_FINDINGS)

/* screen.c */
SCREEN *screen_open(void);
void screen_close(void);
/* What does not fit the window is left out. */
void put(int y, int x, attr_t attributes, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/* A level's colour, and the mark that shows it without. */
attr_t heat_colour(int level);
char heat_mark(int level);

/* These draw the chips in at most @lines below the header, and return the line after. */
int draw_map(struct view *view, int lines);
int draw_table(struct view *view, int lines);

/* picture.c: all of it. */
void draw(struct view *view);

#endif
