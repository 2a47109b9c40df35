// SPDX-License-Identifier: GPL-2.0
#include <locale.h>

#include "screen.h"

/* From dark blue to yellow. Lightness rises all the way, so the order needs no hue. */
static const short ramp[LEVELS] = { 17, 25, 31, 37, 72, 114, 185, 226 };
static const short basic_ramp[LEVELS] = { COLOR_BLUE,  COLOR_BLUE,  COLOR_CYAN,	  COLOR_CYAN,
					  COLOR_GREEN, COLOR_GREEN, COLOR_YELLOW, COLOR_YELLOW };

void screen_close(void)
{
	if (stdscr && !isendwin())
		endwin();
}

SCREEN *screen_open(void)
{
	const char *type = getenv("TERM");
	SCREEN *screen;

	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		fatal(EXIT_FAILURE, "cannot draw on a terminal of type '%s'", type ? type : "");
	/* An error must not leave the terminal raw. */
	atexit(screen_close);
	/* Ctrl-C is then a key, and we leave in good order. */
	raw();
	noecho();
	curs_set(0);
	keypad(stdscr, true);

	if (has_colors() && start_color() == OK) {
		use_default_colors();
		for (int level = 0; level < LEVELS; level++)
			init_pair((short)(1 + level), level < 2 ? COLOR_WHITE : COLOR_BLACK,
				  (COLORS >= 256 ? ramp : basic_ramp)[level]);
	}
	return screen;
}

void put(int y, int x, attr_t attributes, const char *format, ...)
{
	va_list args;
	char *text;

	if (y < 0 || y >= LINES || x >= COLS)
		return;
	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	attrset(attributes);
	mvaddnstr(y, x, text, COLS - x);
	attrset(A_NORMAL);
	free(text);
}

attr_t heat_colour(int level)
{
	return COLOR_PAIR(1 + level);
}

char heat_mark(int level)
{
	return "?.:-=+*#@"[1 + level];
}
