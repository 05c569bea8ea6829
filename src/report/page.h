// The parts of a report's HTML, added to a buffer in the order in which they are read. All text is
// escaped. Plots are written as data, which plots.js draws with Chart.js.
#pragma once

#include "core/buffer.h"
#include "core/numeric.h"

// Adds <tag>text</tag>. The tag may have attributes after its name.
void page_add(Buffer *page, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// The verdict is a box that holds whatever is added before its end.
void page_verdict_begin(Buffer *page, prudent_verdict level);
void page_verdict_end(Buffer *page);

// The whole document, with its styles and scripts.
void page_document(const Buffer *body, Buffer *html);

typedef struct {
    const char *title, *x, *y;
    const char *shade;      // what the colour of dots means, if it means a number
    bool wide, half, small; // of the page; three of the usual size fit in a row
    bool log_y;
    bool whole_x; // x counts things
} Plot;

// What each row of a layer holds. A NaN breaks a line, and is otherwise left out.
typedef enum {
    LAYER_LINE,    // x, y
    LAYER_STEPS,   // x, y, held until the next x
    LAYER_DOTS,    // x, y
    LAYER_CLOUD,   // x, y: many small dots
    LAYER_SHADED,  // x, y, value: dots coloured by the value's logarithm
    LAYER_CELLS,   // the same for the centres of a regular grid, which is filled
    LAYER_BAND,    // x, low, high
    LAYER_RANGES,  // x, y, low y, high y, and optionally low x, high x
    LAYER_BOXES,   // x, low whisker, three quartiles, high whisker
    LAYER_SPANS,   // first x, last x
    LAYER_LEVEL,   // y
    LAYER_DIVIDER, // x
    LAYER_FRAME,   // x, y: not drawn, but kept within the axes
} LayerKind;

// From 0 up, tones are a series of distinct colours.
enum { TONE_BLANK = -4, TONE_PLAIN, TONE_FAINT, TONE_ALARM };

void plot_begin(Buffer *page, Plot plot);

// Names the next whole x, from 0.
void plot_category(Buffer *page, const char *name);

// Layers with the same name share a legend entry; one with a NULL name has none.
void plot_layer(Buffer *page, LayerKind kind, const char *name, int tone);
void plot_row(Buffer *page, const double *values, size_t count);
#define PLOT_ROW(page, ...)                                                                        \
    plot_row(page, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

// Adds a box of the quartiles of `values`, which it reorders, and dots for those far outside.
void plot_box(Buffer *page, const char *name, int tone, double x, double *values, size_t count);
void plot_end(Buffer *page);
