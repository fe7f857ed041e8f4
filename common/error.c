#include "common/error.h"

#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...) {
    /* An argument may point into the error itself. */
    char text[2 * sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_copy(error->text, sizeof error->text, text);
    error->failure = FAILURE_ERROR;
}

void error_prefix(struct error *error, const char *format, ...) {
    char prefix[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    enum failure failure = error->failure;
    error_set(error, "%s: %s", prefix, error->text);
    error->failure = failure;
}
