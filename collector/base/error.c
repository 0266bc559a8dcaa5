#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

int error_set(struct error *error, int code, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->text, sizeof(error->text), format, arguments);
        va_end(arguments);
    }
    return -code;
}

int error_prefix(struct error *error, int status, const char *format, ...)
{
    if (!error)
        return status;
    const struct error cause = *error;
    struct error context;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.text, sizeof(context.text), format, arguments);
    va_end(arguments);
    return error_set(error, -status, "%s: %s", context.text, cause.text);
}
