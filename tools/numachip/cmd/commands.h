/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CMD_COMMANDS_H
#define CMD_COMMANDS_H

int list_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int analyze_main(int argc, char **argv);
int top_main(int argc, char **argv);
int contention_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int serve_main(int argc, char **argv);
int nc_stat_d_main(int argc, char **argv);

#endif
