// SPDX-License-Identifier: GPL-2.0
/* numachip top: a live heat map of the chips. */
#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "session.h"

static const char help[] =
	"Usage: numachip top [OPTION...]\n"
	"Show one metric or event at a time as a live heat map of the chips.\n\n" SESSION_HELP
	"  -I, --interval MS       update every MS milliseconds (default: 1000)\n\n"
	"Keys: Tab and Shift-Tab choose the value, the arrows a chip, h the highest chip;\n"
	"Space pauses and q quits.\n\n"
	"Example:\n"
	"  numachip top -M contention -I 500\n";

#define LEVELS 8
#define HEADER_LINES 4
#define DETAIL_WIDTH 40

/* From dark blue to yellow. Lightness rises all the way, so the order needs no hue. */
static const short ramp[LEVELS] = { 17, 25, 31, 37, 72, 114, 185, 226 };
static const short basic_ramp[LEVELS] = { COLOR_BLUE,  COLOR_BLUE,  COLOR_CYAN,	  COLOR_CYAN,
					  COLOR_GREEN, COLOR_GREEN, COLOR_YELLOW, COLOR_YELLOW };
/* The same scale for terminals with no colour. */
static const char marks[LEVELS + 1] = ".:-=+*#@";

struct top {
	struct session session;
	int64_t interval_ns;
	struct cell *cells;
	int chips, column, selected, per_line, first_line;
	bool paused, has_data, disturbed;
};

static struct cell cell_of(const struct top *top, int row, int column)
{
	return top->cells[row * top->session.columns + column];
}

static int highest_row(const struct top *top)
{
	int best = 0;

	for (int row = 1; row < top->chips; row++)
		if (cell_of(top, row, top->column).value > cell_of(top, best, top->column).value ||
		    isnan(cell_of(top, best, top->column).value))
			best = row;
	return best;
}

static void put(int y, int x, int width, const char *text)
{
	if (y >= 0 && y < LINES && x < COLS)
		mvaddnstr(y, x, text, width < COLS - x ? width : COLS - x);
}

static void draw_header(const struct top *top, struct cell highest)
{
	const struct column *column = &top->session.column[top->column];
	char line[256], value[CELL_TEXT_SIZE];

	format_cell(value, column, cell_of(top, top->chips, top->column));
	snprintf(line, sizeof(line), "%s (%d/%d)  total %s%s%s", column->name, top->column + 1,
		 top->session.columns, value, top->paused ? "  PAUSED" : "",
		 top->disturbed ? "  ANOTHER TOOL WROTE THE REGISTERS" : "");
	attrset(A_BOLD);
	put(0, 0, COLS, line);
	attrset(A_NORMAL);
	put(1, 0, COLS, column->summary);

	put(2, 0, COLS, "0");
	for (int level = 0; level < LEVELS; level++) {
		attrset(COLOR_PAIR(1 + level));
		put(2, 2 + 2 * level, 2, (char[]){ marks[level], marks[level], '\0' });
	}
	attrset(A_NORMAL);
	format_cell(value, column, highest);
	put(2, 3 + 2 * LEVELS, COLS, value);
}

static void draw_tile(const struct top *top, int row, int y, int x, int width, long double highest)
{
	struct cell cell = cell_of(top, row, top->column);
	int level =
		cell.value > 0 && highest > 0 ? (int)(LEVELS * 0.999 * cell.value / highest) : 0;
	char text[CELL_TEXT_SIZE + 32], value[CELL_TEXT_SIZE] = "";
	bool known = !isnan(cell.value);

	if (width > 5)
		format_cell(value, &top->session.column[top->column], cell);
	snprintf(text, sizeof(text), "%3d%c%*s", top->session.chips[row],
		 known ? marks[level] : '?', width - 5, value);
	attrset(COLOR_PAIR(known ? 1 + level : 0) | (row == top->selected ? A_REVERSE : 0));
	put(y, x, width - 1, text);
	attrset(A_NORMAL);
}

/* With values if every chip then fits in @lines, and else as small tiles that scroll. */
static int draw_map(struct top *top, int lines, long double highest)
{
	char value[CELL_TEXT_SIZE];
	int width = 16, line;

	for (int row = 0; row < top->chips; row++) {
		int length = format_cell(value, &top->session.column[top->column],
					 cell_of(top, row, top->column));

		width = length + 6 > width ? length + 6 : width;
	}
	if (COLS / width * lines < top->chips)
		width = 5;
	top->per_line = COLS / width ?: 1;

	line = top->selected / top->per_line;
	if (top->first_line > line || top->per_line * lines >= top->chips)
		top->first_line = top->per_line * lines >= top->chips ? 0 : line;
	if (top->first_line <= line - lines)
		top->first_line = line - lines + 1;

	line = 0;
	for (int row = top->first_line * top->per_line; row < top->chips; row++) {
		if (row / top->per_line - top->first_line == lines)
			break;
		line = row / top->per_line - top->first_line;
		draw_tile(top, row, HEADER_LINES + line, row % top->per_line * width, width,
			  highest);
	}
	return HEADER_LINES + line + 1;
}

static void draw_details(const struct top *top, int y)
{
	const struct session *session = &top->session;
	int chip = session->chips[top->selected], across = COLS / DETAIL_WIDTH ?: 1;
	char line[256], value[CELL_TEXT_SIZE];

	format_cell(value, &session->column[top->column], cell_of(top, top->selected, top->column));
	snprintf(line, sizeof(line), "chip %d: %s  id 0x%03x  NUMA nodes %s  CPUs %s", chip, value,
		 numachip_chip_id(session->machine, chip),
		 numachip_chip_nodes(session->machine, chip),
		 numachip_chip_cpus(session->machine, chip));
	attrset(A_BOLD);
	put(y++, 0, COLS, line);
	attrset(A_NORMAL);

	for (int i = 0; i < session->columns && y + i / across < LINES - 1; i++) {
		struct cell cell = cell_of(top, top->selected, i);

		format_cell(value, &session->column[i], cell);
		snprintf(line, sizeof(line), "%-24.24s %12s%s", session->column[i].name, value,
			 cell.coverage > 0 && cell.coverage < 1 ? "~" : "");
		put(y + i / across, i % across * DETAIL_WIDTH, DETAIL_WIDTH - 1, line);
	}
}

static void draw(struct top *top)
{
	/* Under the map are a blank line, the chosen chip and the keys. */
	int lines = LINES - HEADER_LINES - 3;

	erase();
	if (!top->has_data) {
		put(0, 0, COLS, "Counting...");
	} else if (lines < 1) {
		put(0, 0, COLS, "The window is too small.");
	} else {
		struct cell highest = cell_of(top, highest_row(top), top->column);

		draw_header(top, highest);
		draw_details(top, draw_map(top, lines, highest.value) + 1);
		put(LINES - 1, 0, COLS,
		    "q quit  Tab value  arrows chip  h highest  Space pause  ~ estimate");
	}
	refresh();
}

static void move_selection(struct top *top, int step)
{
	if (top->selected + step >= 0 && top->selected + step < top->chips)
		top->selected += step;
}

static void handle_key(struct top *top, int key)
{
	int columns = top->session.columns;

	if (key == '\t' || key == KEY_BTAB)
		top->column = (top->column + (key == '\t' ? 1 : columns - 1)) % columns;
	else if (key == KEY_LEFT || key == KEY_RIGHT)
		move_selection(top, key == KEY_LEFT ? -1 : 1);
	else if (key == KEY_UP || key == KEY_DOWN)
		move_selection(top, key == KEY_UP ? -top->per_line : top->per_line);
	else if (key == 'h')
		top->selected = highest_row(top);
	else if (key == ' ')
		top->paused = !top->paused;
}

static SCREEN *open_screen(void)
{
	SCREEN *screen = newterm(NULL, stdout, stdin);

	if (!screen)
		errx(EXIT_FAILURE, "cannot draw on a terminal of type '%s'", getenv("TERM") ?: "");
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

static void watch(struct top *top)
{
	struct numachip_sample *before = session_sample(&top->session);
	struct numachip_sample *now = session_sample(&top->session), *spare;
	int64_t deadline = now_ns() + top->interval_ns;
	SCREEN *screen = open_screen();
	int key = ERR, result = 0;

	while (key != 'q' && key != ('C' & 0x1f) && !result && isatty(STDIN_FILENO)) {
		handle_key(top, key);
		if (now_ns() >= deadline) {
			deadline = now_ns() + top->interval_ns;
			result = numachip_sample_read(now);
			numachip_sample_subtract(before, now, before);
			if (!top->paused || !top->has_data)
				session_evaluate(&top->session, before, top->cells);
			top->has_data = true;
			for (int row = 0; row < top->chips; row++)
				top->disturbed |= session_interference(&top->session,
								       top->session.chips[row]) > 0;
			spare = before;
			before = now;
			now = spare;
		}
		draw(top);
		timeout((int)fmax(1, (double)(deadline - now_ns()) / MS + 1));
		key = getch();
	}

	endwin();
	delscreen(screen);
	numachip_sample_free(before);
	numachip_sample_free(now);
	check(result);
}

int top_main(int argc, char **argv)
{
	static const struct option options[] = {
		SESSION_OPTIONS,
		{ "interval", required_argument, NULL, 'I' },
		{ 0 },
	};
	struct top top = { .interval_ns = SECOND, .per_line = 1 };
	int option;

	while ((option = next_option(argc, argv, SESSION_LETTERS "I:", options, help)) >= 0)
		if (!session_option(&top.session, option, optarg))
			top.interval_ns = parse_number(optarg, "-I", 10, MAX_INTERVAL_MS) * MS;
	expect_no_arguments(argc, argv);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		errx(EXIT_USAGE,
		     "top needs a terminal; for a file or a pipe, use: numachip stat -I 1000");

	session_start(&top.session);
	top.chips = top.session.rows - 1;
	top.cells = session_cells(&top.session);
	watch(&top);
	free(top.cells);
	session_end(&top.session);
	return EXIT_SUCCESS;
}
