// Finds a log's separator, its header and the columns that are wanted, from its first lines.
#pragma once

#include "data/lines.h"
#include "task/task.h"

// The last four are signals, which say how the step from a row went.
typedef enum {
    ROLE_NUMBER,
    ROLE_TIME,
    ROLE_EPISODE,
    ROLE_REWARD,
    ROLE_COST,
    ROLE_TERMINATED,
    ROLE_TRUNCATED
} Role;

enum { SIGNAL_COLUMNS = ROLE_TRUNCATED - ROLE_REWARD + 1 };

// A comma may be a decimal mark and a space may be padding, so those two are tried last.
#define SEPARATORS "\t;|, "

#define NO_FIELD SIZE_MAX

typedef struct {
    const char *heading; // or a number from 1; NULL to look for a usual name for the role
    Role role;
    bool optional;
    bool lenient; // text in it counts as a missing value
    size_t field; // found: its index, or NO_FIELD
    size_t twin;  // found: another field with the same heading, or NO_FIELD
} Column;

typedef struct {
    Fields header;    // it has no fields if the log has no header
    long header_line; // the rows come after this line
} Layout;

// Looks ahead without moving `lines`. Free `layout->header` whatever the result.
prudent_status layout_find(const Lines *lines, Column *columns, size_t count, Layout *layout,
                           prudent_error *error);

// The same for a header that is already in `layout`.
prudent_status layout_assign(const Layout *layout, Place place, Column *columns, size_t count,
                             prudent_error *error);

bool heading_suggests_time(const char *heading);

// A heading that seems to be about time but is in no column, or NULL.
const char *layout_unused_time(const Layout *layout, const Column *columns, size_t count);
