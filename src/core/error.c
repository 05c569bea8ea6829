#include "core/error.h"

#include "core/text.h"

#include <stdarg.h>

void error_set(prudent_error *error, prudent_status status, Place place, const char *format, ...) {
    if (!error)
        return;

    // The cause is formatted apart, since it may quote the message that it replaces.
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(cause, sizeof cause, format, arguments);
    va_end(arguments);

    char position[48] = "";
    if (place.line && place.column)
        text_format(position, sizeof position, ":%ld:%ld", place.line, place.column);
    else if (place.line)
        text_format(position, sizeof position, ":%ld", place.line);
    text_format(error->message, sizeof error->message, "%s%s%s%s", place.file ? place.file : "",
                position, place.file ? ": " : "", cause);
    error->status = status;

    // Quoted input must not be able to drive a terminal.
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
}
