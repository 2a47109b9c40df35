/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HISTORY_CHOICE_H
#define HISTORY_CHOICE_H

#define MAX_CHOSEN 8

/* The columns that a client asks for. With none it gets them all, and their means and counts. */
struct choice {
	char names[MAX_CHOSEN][256];
	int count;
};

#endif
