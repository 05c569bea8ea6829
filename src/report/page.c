#include "report/page.h"

#include "core/statistics.h"
#include "core/text.h"

#include <string.h>

#include "page_assets.inc"

static void add_escaped(Buffer *page, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            buffer_format(page, "&#%d;", *text);
        else
            buffer_append(page, (unsigned char)*text < ' ' && *text != '\n' ? " " : text, 1);
    }
}

void page_add(Buffer *page, const char *tag, const char *format, ...) {
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    page->exhausted |= text.exhausted;
    buffer_format(page, "<%s>", tag);
    add_escaped(page, text.data ? text.data : "");
    buffer_format(page, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    buffer_free(&text);
}

void page_verdict_begin(Buffer *page, prudent_verdict level) {
    buffer_format(page, "<header class=\"%s\">\n", prudent_verdict_name(level));
}

void page_verdict_end(Buffer *page) {
    buffer_format(page, "</header>\n");
}

void page_document(const Buffer *body, Buffer *html) {
    buffer_format(html,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>prudent report</title>\n<link rel=\"icon\" href=\"data:,\">\n"
                  "<style>\n%s</style>\n</head>\n<body>\n<main>\n%s</main>\n"
                  "<footer>prudent %s. Plots by Chart.js.</footer>\n"
                  "<script>\n%s\n</script>\n<script>\n%s</script>\n</body>\n</html>\n",
                  PAGE_STYLE, body->data, PRUDENT_VERSION, CHART_LIBRARY, PLOT_SCRIPT);
}

static void add_attribute(Buffer *page, const char *name, const char *value) {
    if (!value)
        return;
    buffer_format(page, " data-%s=\"", name);
    add_escaped(page, value);
    buffer_format(page, "\"");
}

void plot_begin(Buffer *page, Plot plot) {
    buffer_format(page, "<figure class=\"%s%s%s\"",
                  plot.wide    ? "wide"
                  : plot.half  ? "half"
                  : plot.small ? "small"
                               : "",
                  plot.log_y ? " log-y" : "", plot.whole_x ? " whole-x" : "");
    add_attribute(page, "x", plot.x);
    add_attribute(page, "y", plot.y);
    add_attribute(page, "shade", plot.shade);
    buffer_format(page, ">");
    if (plot.title)
        page_add(page, "figcaption", "%s", plot.title);
}

// In HTML a <p> ends at the next one, or with the figure.
void plot_category(Buffer *page, const char *name) {
    buffer_format(page, "\n<p hidden");
    add_attribute(page, "category", name);
    buffer_format(page, ">");
}

void plot_layer(Buffer *page, LayerKind kind, const char *name, int tone) {
    static const char *const KINDS[] = {"line",  "steps",   "dots",   "cloud", "shaded",
                                        "cells", "band",    "ranges", "boxes", "spans",
                                        "level", "divider", "frame"};
    buffer_format(page, "\n<p hidden data-kind=\"%s\" data-tone=\"%d\"", KINDS[kind], tone);
    add_attribute(page, "name", name);
    buffer_format(page, ">");
}

void plot_row(Buffer *page, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_format(page, "%.10g%c", isfinite(values[i]) ? values[i] : NAN,
                      i + 1 < count ? ',' : ' ');
}

// Tukey's: the whiskers reach the last values within 1.5 interquartile ranges of the box.
void plot_box(Buffer *page, const char *name, int tone, double x, double *values, size_t count) {
    if (!count)
        return;
    double median = quantile_between(values, count, 0.5);
    double lower = quantile_between(values, count, 0.25);
    double upper = quantile_between(values, count, 0.75), low = lower, high = upper;
    plot_layer(page, LAYER_DOTS, NULL, tone);
    for (size_t i = 0; i < count; i++) {
        if (MAX(lower - values[i], values[i] - upper) > 1.5 * (upper - lower)) {
            PLOT_ROW(page, x, values[i]);
            continue;
        }
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    plot_layer(page, LAYER_BOXES, name, tone);
    PLOT_ROW(page, x, low, lower, median, upper, high);
}

void plot_end(Buffer *page) {
    buffer_format(page, "</figure>\n");
}
