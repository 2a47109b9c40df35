// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "common/alloc.h"
#include "statistics.h"

void statistic_add(struct statistic *statistic, long double value)
{
	long double step = value - statistic->mean;

	if (isnan(value))
		return;
	if (!statistic->count++ || value > statistic->largest)
		statistic->largest = value;
	/* Welford's method, which does not subtract large numbers from each other. */
	statistic->mean += step / statistic->count;
	statistic->squares += step * (value - statistic->mean);
}

long double statistic_mean(const struct statistic *statistic)
{
	return statistic->count ? statistic->mean : NAN;
}

double statistic_mean_or_zero(const struct statistic *statistic)
{
	return statistic->count ? (double)statistic->mean : 0;
}

long double statistic_largest(const struct statistic *statistic)
{
	return statistic->count ? statistic->largest : NAN;
}

double statistic_deviation(const struct statistic *statistic)
{
	return statistic->count < 2 ? NAN :
				      sqrt((double)(statistic->squares / (statistic->count - 1)));
}

double statistic_spread(const struct statistic *statistic)
{
	double deviation = statistic_deviation(statistic), mean = (double)statistic_mean(statistic);

	if (deviation == 0)
		return 0;
	return mean == 0 ? NAN : deviation / fabs(mean);
}

double statistic_margin(const struct statistic *statistic)
{
	/* Student's t by degrees of freedom. Past the table, the formula is within 0.5%. */
	static const double t[] = { NAN, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306 };
	long freedom = statistic->count ? statistic->count - 1 : 0;
	double factor = freedom < ARRAY_SIZE(t) ? t[freedom] : 1.96 + 2.65 / (double)freedom;

	return factor * statistic_deviation(statistic) / sqrt((double)statistic->count);
}
