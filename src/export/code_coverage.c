#include "core/text.h"
#include "export/code.h"

enum { PAGE = 1 << 16, PAGES = 2 };

// A state beyond a range never gets as far as the maps, so their cells out there need no edges.
static bool is_reachable(const Coverage *coverage, const Field *field, size_t cell) {
    size_t side = grid_side(field->rank);
    for (size_t d = field->rank; d-- > 0; cell /= side) {
        double from_middle = fabs((double)(cell % side) - (double)(side - 1) / 2);
        if (from_middle - 1 >
            coverage_reach(&coverage->axes[field->axis[d]]) * field_cells_in_range(field->rank))
            return false;
    }
    return true;
}

// Adds to `edges`, and says where each page's start.
static void add_edges(Code *code, const Field *field, size_t *edges, size_t *first) {
    const Coverage *coverage = &code->controller->fitted->coverage;
    for (size_t page = 0; page < PAGES; page++) {
        bool outside = false;
        first[page] = *edges;
        for (size_t cell = page * PAGE; cell < MIN(grid_size(field->rank), (page + 1) * PAGE);
             cell++) {
            if ((field->outside[cell] != 0) == outside || !is_reachable(coverage, field, cell))
                continue;
            outside = !outside;
            ++*edges;
            code_item(blank(&code->blanks, "edges"), text_from_number((double)(cell % PAGE)).text);
        }
    }
    first[PAGES] = *edges;
}

void code_coverage(Code *code) {
    const Coverage *coverage = &code->controller->fitted->coverage;
    Blanks *blanks = &code->blanks;
    bool single = blanks->single;
    for (size_t s = 0; s < coverage->states; s++) {
        const Axis *axis = &coverage->axes[s];
        code_line(blank(blanks, "axes"), "    {%s, %s, %s, %d},",
                  code_literal(single, axis->centre).text,
                  code_literal(single, coverage_scale(axis)).text,
                  code_literal(single, coverage_reach(axis)).text, coverage->is_angle[s]);
    }
    code_line(blank(blanks, "map_middle"), "%s", code_literal(single, 0.5 + FIELD_BORDER).text);
    for (size_t i = 0, edges = 0; i < coverage->field_count; i++) {
        const Field *field = &coverage->fields[i];
        size_t first[PAGES + 1];
        add_edges(code, field, &edges, first);
        if (first[PAGES] > first[0])
            code_line(blank(blanks, "maps"),
                      "    {%zu, {%zu, %zu, %zu}, %zu, %s, {%zu, %zu, %zu}},", field->rank,
                      field->axis[0], field->axis[1], field->axis[2], grid_side(field->rank),
                      code_literal(single, field_cells_in_range(field->rank)).text, first[0],
                      first[1], first[2]);
    }
}
