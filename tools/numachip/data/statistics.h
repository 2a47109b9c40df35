/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DATA_STATISTICS_H
#define DATA_STATISTICS_H

/* The mean and spread of values seen one at a time. NaNs are left out. */
struct statistic {
	long count;
	long double mean, squares, largest;
};

void statistic_add(struct statistic *statistic, long double value);
double statistic_mean_or_zero(const struct statistic *statistic);
/* These are NaN when there are too few values. */
long double statistic_mean(const struct statistic *statistic);
long double statistic_largest(const struct statistic *statistic);
double statistic_deviation(const struct statistic *statistic);
/* The standard deviation over the mean. */
double statistic_spread(const struct statistic *statistic);
/* Half the width of the mean's 95% confidence interval. */
double statistic_margin(const struct statistic *statistic);

#endif
