#include "report/compare/student.h"

#include <math.h>

/* The probability of |t| < sqrt(degrees) * tan(angle): a finite series in its cosine. */
static double central(double angle, size_t degrees)
{
    const double cosine = cos(angle);
    double term = degrees % 2 ? cosine : 1, sum = degrees > 1 ? term : 0;
    for (size_t k = 2 + degrees % 2; k < degrees; k += 2) {
        term *= cosine * cosine * (double)(k - 1) / (double)k;
        sum += term;
    }
    return degrees % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double student_quantile(double tail, size_t degrees)
{
    double low = 0, high = M_PI_2;
    for (int step = 0; step < 32; step++) {
        const double middle = (low + high) / 2;
        *(central(middle, degrees) < 1 - 2 * tail ? &low : &high) = middle;
    }
    return sqrt((double)degrees) * tan(low);
}
