/* Student's t distribution, for whole degrees of freedom. */
#pragma once

#include <stddef.h>

/* The t that is exceeded with probability `tail`, from 0 to 0.5. */
double student_quantile(double tail, size_t degrees);
