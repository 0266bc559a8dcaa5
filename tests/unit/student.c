#include "report/compare/student.h"

#include <criterion/criterion.h>

Test(student, quantiles_agree_with_the_tables)
{
    cr_assert_float_eq(student_quantile(0.025, 1), 12.706, 1e-3);
    cr_assert_float_eq(student_quantile(0.025, 4), 2.776, 1e-3);
    cr_assert_float_eq(student_quantile(0.005, 7), 3.499, 1e-3);
    cr_assert_float_eq(student_quantile(0.0005, 8), 5.041, 1e-3);
    cr_assert_float_eq(student_quantile(0.025, 120), 1.980, 1e-3);
}
