/* Counts as reports and spreadsheets write them: 1234567, 1,234,567, 1.234.567, 1.2E+06, 1,2M. */
#pragma once

struct cell_style {
    double scale;   /* of the column; with 1, its cells are whole */
    char delimiter; /* of the file */
};

/* What K, M, G (or B) and T stand for; 0 for any other character. */
double cell_scale(char letter);

/* Sets `count`, scaled and rounded. Returns NULL, or what is wrong, to follow the cell's text. */
const char *cell_count(const char *cell, struct cell_style style, double *count);
