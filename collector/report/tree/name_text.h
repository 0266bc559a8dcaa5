/* A region's name as it goes in a table. */
#pragma once

#include "report/term.h"

/* A long C++ name gives up its template arguments, and then its parameters, which would otherwise
 * crowd out what it is called. The result is still to be made safe. */
struct term_text name_brief(const char *name);
