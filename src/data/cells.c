#include "data/cells.h"

#include "core/numeric.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char DIGITS[] = "0123456789";

static Cell from_plain(const char *text, DecimalMark mark) {
    Cell cell = {.mark = mark};
    if (text_to_number(text, &cell.value))
        cell.kind = isfinite(cell.value) ? CELL_NUMBER : CELL_MISSING;
    return cell;
}

// Whether one to three digits, not starting with 0, are followed by `mark` and exactly three more.
static bool starts_grouped(const char *digits, char mark) {
    size_t lead = strspn(digits, DIGITS);
    return lead >= 1 && lead <= 3 && *digits != '0' && digits[lead] == mark &&
           strspn(digits + lead + 1, DIGITS) == 3;
}

static Cell from_word(const char *text) {
    static const char *const MISSING[] = {"na", "n/a", "#n/a", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(MISSING); i++)
        if (text_equal_folded(text, MISSING[i]))
            return (Cell){.kind = CELL_MISSING};
    if (text_equal_folded(text, "true") || text_equal_folded(text, "false"))
        return (Cell){.kind = CELL_NUMBER, .value = text_lower(*text) == 't'};
    return from_plain(text, DECIMAL_AUTO);
}

// With both marks the last is the decimal one, and a mark that repeats is not.
static DecimalMark evident_mark(const char *text) {
    const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
    if (point && comma)
        return point > comma ? DECIMAL_POINT : DECIMAL_COMMA;
    if (comma)
        return strchr(text, ',') == comma ? DECIMAL_COMMA : DECIMAL_POINT;
    if (point)
        return strchr(text, '.') == point ? DECIMAL_POINT : DECIMAL_COMMA;
    return DECIMAL_AUTO;
}

// The bytes of a space of any width, or an apostrophe, that stands before three digits.
static size_t group_gap(const char *text) {
    static const char *const GAPS[] = {" ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89"};
    for (size_t i = 0; i < COUNT_OF(GAPS); i++) {
        size_t length = strlen(GAPS[i]);
        if (strncmp(text, GAPS[i], length) == 0 && strspn(text + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

Cell cell_number(const char *text, DecimalMark mark) {
    if (!*text)
        return (Cell){.kind = CELL_BLANK};
    static const char TYPESET_MINUS[] = "\xE2\x88\x92";
    bool typeset = strncmp(text, TYPESET_MINUS, 3) == 0;
    const char *digits = text + (typeset ? 3 : *text == '-' || *text == '+');
    if (!text_is_digit(*digits) && *digits != '.' && *digits != ',')
        return from_word(text);
    if (mark != DECIMAL_COMMA && !typeset) {
        Cell cell = from_plain(text, strchr(digits, '.') ? DECIMAL_POINT : DECIMAL_AUTO);
        if (cell.kind != CELL_TEXT)
            return cell;
    }

    DecimalMark used = mark ? mark : evident_mark(digits);
    char decimal = used == DECIMAL_COMMA ? ',' : '.', group = used == DECIMAL_COMMA ? '.' : ',';
    char plain[128] = {typeset || *text == '-' ? '-' : '+'};
    size_t length = 1;
    bool grouped = starts_grouped(digits, group), spaced = strspn(digits, DIGITS) <= 3;
    for (const char *c = digits; *c; c++) {
        grouped &= *c != decimal;
        spaced &= *c != decimal;
        c += spaced ? group_gap(c) : 0;
        if (length + 1 == sizeof plain || (*c == group && !(grouped && strspn(c + 1, DIGITS) == 3)))
            return (Cell){.kind = CELL_TEXT};
        if (*c != group)
            plain[length++] = (char)(*c == decimal ? '.' : *c);
    }
    Cell cell = from_plain(plain, used);
    cell.doubtful =
        !mark && used == DECIMAL_COMMA && starts_grouped(digits, ',') && !strpbrk(digits, "eE");
    return cell;
}

static long day_number(long year, long month, long day) {
    if (month < 1 || month > 12 || day < 1 || day > 31 || year > 9999)
        return -1;
    struct tm date = {.tm_year = (int)(year < 100 ? year + 100 : year - 1900),
                      .tm_mon = (int)month - 1,
                      .tm_mday = (int)day};
    return timegm(&date) / 86400 + 1000000;
}

static long month_named(const char *word) {
    static const char MONTHS[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    for (long month = 0; month < 12; month++)
        if (strncasecmp(word, MONTHS + 3 * month, 3) == 0)
            return month + 1;
    return 0;
}

// Reads the date both ways round, unless a leading year or a month's name settles it.
static bool read_date(const char *text, const char *end, long day[2]) {
    long parts[3] = {0}, month = 0;
    size_t count = 0;
    while (text < end) {
        char *after = (char *)text + 1;
        if (text_is_digit(*text) && count == 3)
            return false;
        if (text_is_digit(*text))
            parts[count++] = strtol(text, &after, 10);
        else if (!month)
            month = month_named(text);
        text = after;
    }
    bool year_first = parts[0] > 31;
    if (count == 2 && month)
        day[0] = day[1] = day_number(parts[!year_first], month, parts[year_first]);
    else if (count == 3 && year_first)
        day[0] = day[1] = day_number(parts[0], parts[1], parts[2]);
    else if (count == 3) {
        day[0] = day_number(parts[2], parts[1], parts[0]);
        day[1] = day_number(parts[2], parts[0], parts[1]);
    } else
        return false;
    return day[0] >= 0 || day[1] >= 0;
}

// Takes a half of the day and a zone off the time of day. False if anything else follows.
static bool read_suffix(const char *text, long hours, double *clock) {
    text += strspn(text, " ");
    bool morning = strncasecmp(text, "am", 2) == 0, evening = strncasecmp(text, "pm", 2) == 0;
    if (morning || evening) {
        *clock += 3600.0 * (double)(hours % 12 + (evening ? 12 : 0) - hours);
        text += 2;
    }
    text += strspn(text, " ZUTCGM");
    if (*text != '+' && *text != '-')
        return !*text;
    char *end = NULL;
    long zone = strtol(text + 1, &end, 10), minutes = end - text > 3 ? zone % 100 : 0;
    zone = end - text > 3 ? zone / 100 : zone;
    minutes = *end == ':' ? strtol(end + 1, &end, 10) : minutes;
    *clock -= (*text == '-' ? -1 : 1) * (3600.0 * (double)zone + 60.0 * (double)minutes);
    return !*end;
}

static bool read_clock(const char *text, bool dated, double *clock) {
    char *end = (char *)text - 1;
    long parts[3] = {0};
    size_t count = 0;
    do
        parts[count++] = strtol(end + 1, &end, 10);
    while (count < 3 && *end == ':' && text_is_digit(end[1]));
    bool fractional = (*end == '.' || *end == ',') && text_is_digit(end[1]);
    double fraction = 0, place = 1;
    for (end += fractional; fractional && text_is_digit(*end); end++)
        fraction += (*end - '0') * (place /= 10);

    // Two parts are minutes and seconds if they have a fraction, and hours and minutes after a
    // date. Otherwise they could be either.
    if (count == 2 && fractional)
        *clock = 60.0 * (double)parts[0] + (double)parts[1] + fraction;
    else if (count == 3 || (count == 2 && dated))
        *clock = 3600.0 * (double)parts[0] + 60.0 * (double)parts[1] + (double)parts[2] + fraction;
    else
        return false;
    return read_suffix(end, parts[0], clock);
}

bool cell_timestamp(const char *text, Calendar *calendar, double *seconds) {
    const char *time = strchr(text, ':');
    bool timed = time != NULL;
    time = timed ? time : text + strlen(text);
    while (timed && time > text && text_is_digit(time[-1]))
        time--;
    long day[2] = {0};
    double clock = 0;
    bool dated = time > text;
    if ((dated && !read_date(text, time, day)) ||
        (timed ? !read_clock(time, dated, &clock) : !dated))
        return false;

    // Only differences matter, and of two readings of the dates the nearer is the true one.
    double passed = INFINITY;
    for (size_t order = 0; order < 2; order++)
        if (day[order] >= 0 && calendar->day[order] >= 0 &&
            fabs((double)(day[order] - calendar->day[order])) < fabs(passed))
            passed = (double)(day[order] - calendar->day[order]);
    if (!dated && clock < calendar->clock - 86000)
        passed = 1;
    if (calendar->started && !isfinite(passed))
        return false;
    *calendar =
        (Calendar){true, {day[0], day[1]}, calendar->started ? calendar->days + passed : 0, clock};
    *seconds = 86400 * calendar->days + clock;
    return true;
}

TimeUnit cell_time_unit(const char *text) {
    static const char *const NAMES[] = {
        [TIME_S] = " s sec secs second seconds ",
        [TIME_MS] = " ms msec millis millisec millisecond milliseconds ",
        [TIME_US] = " us \xC2\xB5s \xCE\xBCs usec micros microsecond microseconds ",
        [TIME_NS] = " ns nsec nanos nanosecond nanoseconds ",
        [TIME_MIN] = " min mins minute minutes ",
        [TIME_H] = " h hr hrs hour hours ",
        [TIME_D] = " d day days ",
    };
    size_t end = strlen(text);
    while (end > 0 && strchr(")] .", text[end - 1]))
        end--;
    size_t begin = end;
    while (begin > 0 && text_is_letter(text[begin - 1]) && text[begin - 1] != '_')
        begin--;
    char word[32];
    text_format(word, sizeof word, " %.*s ", (int)MIN(end - begin, 20), text + begin);
    for (TimeUnit unit = TIME_S; unit <= TIME_D && end > begin; unit++)
        if (strcasestr(NAMES[unit], word))
            return unit;
    return TIME_AUTO;
}
