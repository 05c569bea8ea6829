#include "formula/shape.h"

#include "core/numeric.h"
#include "kernels/matrix.h"

#include <string.h>

// Each node's value where it depends on no input, and NaN elsewhere.
static double *constant_values(const Formula *formula, const double *parameters, Arena *arena) {
    double *values = ALLOCATE(arena, double, formula->count);
    for (size_t n = 0; values && n < formula->count; n++) {
        const FormulaNode *node = &formula->nodes[n];
        bool varies = node->operation == OP_INPUT || node->operation == OP_CALL;
        double operands[3] = {node->operation == OP_PARAMETER ? parameters[node->slot]
                                                              : node->value};
        for (int k = 0; k < operand_count(node->operation); k++) {
            operands[k] = values[node->operand[k]];
            varies |= isnan(operands[k]);
        }
        values[n] = NAN;
        if (!varies)
            formula_apply(node->operation, operands, operands + 1, operands + 2, 1, &values[n]);
    }
    return values;
}

// A region is found in two steps. Each comparison is solved for the places where it may change,
// which cut the axes into a grid. The formula itself then tells which cells of the grid are inside.
enum { MAX_CUTS = 15, MAX_VISITS = 1000 };

typedef struct {
    const Formula *formula;
    const double *constants;
    Region *region;
    size_t visits, cut_counts[MAX_AXES];
    double cuts[MAX_AXES][MAX_CUTS]; // in order
} Cutter;

static bool add_cut(Cutter *self, size_t slot, double level, double period) {
    Region *region = self->region;
    size_t axis = 0;
    while (axis < region->axes && region->slots[axis] != slot)
        axis++;
    if (axis == MAX_AXES || !isfinite(level) || !isfinite(period))
        return false;
    if (axis == region->axes) {
        region->slots[region->axes++] = slot;
        region->periods[axis] = period;
    }
    if (period > 0)
        level -= period * floor(level / period);

    double *cuts = self->cuts[axis];
    size_t count = self->cut_counts[axis], place = 0;
    while (place < count && cuts[place] < level)
        place++;
    if (place == count || cuts[place] != level) {
        if (count == MAX_CUTS)
            return false;
        memmove(cuts + place + 1, cuts + place, (count - place) * sizeof *cuts);
        cuts[place] = level;
        self->cut_counts[axis]++;
    }
    return region->periods[axis] == period;
}

// NOLINTBEGIN(misc-no-recursion): the visits are counted.
static bool cut(Cutter *self, size_t n, double level, double period);

static bool cut_twice(Cutter *self, size_t n, double level, double other, double period) {
    return cut(self, n, level, period) && cut(self, n, other, period);
}

// Undoes a function that is not one to one. A level that it never reaches makes a harmless cut.
static bool cut_fold(Cutter *self, const FormulaNode *node, double level) {
    size_t a = node->operand[0];
    double arc = acos(clamp(level, -1, 1)), root = sqrt(fabs(level));
    switch (node->operation) {
    case OP_ABS: return cut_twice(self, a, level, -level, 0);
    case OP_MULTIPLY: return a == node->operand[1] && cut_twice(self, a, root, -root, 0);
    case OP_WRAP: return cut_twice(self, a, level, M_PI, 2 * M_PI);
    case OP_COS: return cut_twice(self, a, arc, -arc, 2 * M_PI);
    case OP_SIN: return cut_twice(self, a, M_PI_2 + arc, M_PI_2 - arc, 2 * M_PI);
    case OP_MIN:
    case OP_MAX: return cut(self, a, level, 0) && cut(self, node->operand[1], level, 0);
    default: return false;
    }
}

// Cuts wherever node n may cross `level`, or with a period, any of its repeats.
static bool cut(Cutter *self, size_t n, double level, double period) {
    const FormulaNode *node = &self->formula->nodes[n];
    if (++self->visits > MAX_VISITS)
        return false;
    if (!isnan(self->constants[n]))
        return true;
    if (node->operation == OP_INPUT)
        return add_cut(self, node->slot, level, period);
    if (node->operation == OP_NEGATE)
        return cut(self, node->operand[0], -level, period);

    bool first_varies = isnan(self->constants[node->operand[0]]);
    size_t inner = node->operand[!first_varies];
    double other = self->constants[node->operand[first_varies]];
    switch (isnan(other) ? OP_CONSTANT : node->operation) {
    case OP_ADD: return cut(self, inner, level - other, period);
    case OP_SUBTRACT: return cut(self, inner, first_varies ? level + other : other - level, period);
    case OP_MULTIPLY: return cut(self, inner, level / other, period / fabs(other));
    case OP_DIVIDE: return first_varies && cut(self, inner, level * other, period * fabs(other));
    default: return period == 0 && cut_fold(self, node, level);
    }
}

static bool cut_condition(Cutter *self, size_t n) {
    const FormulaNode *node = &self->formula->nodes[n];
    size_t a = node->operand[0], b = node->operand[1];
    if (++self->visits > MAX_VISITS)
        return false;
    if (!isnan(self->constants[n]))
        return true;
    switch (node->operation) {
    case OP_NOT: return cut_condition(self, a);
    case OP_AND:
    case OP_OR: return cut_condition(self, a) && cut_condition(self, b);
    case OP_LESS:
    case OP_LESS_EQUAL:
        return isnan(self->constants[a]) ? cut(self, a, self->constants[b], 0)
                                         : cut(self, b, self->constants[a], 0);
    default: return false;
    }
}
// NOLINTEND(misc-no-recursion)

static size_t interval_count(const Cutter *self, size_t axis) {
    return self->cut_counts[axis] + (self->region->periods[axis] == 0);
}

// Also writes a point inside it.
static Cell grid_cell(const Cutter *self, size_t index, double *point) {
    Cell cell = {0};
    for (size_t axis = 0; axis < self->region->axes; axis++) {
        const double *cuts = self->cuts[axis];
        double period = self->region->periods[axis];
        size_t count = self->cut_counts[axis], k = index % interval_count(self, axis);
        double low = k > 0 ? cuts[k - 1] : period > 0 ? cuts[count - 1] - period : -INFINITY;
        double high = k < count ? cuts[k] : INFINITY;
        point[axis] = isinf(low)    ? high - 1 - fabs(high)
                      : isinf(high) ? low + 1 + fabs(low)
                                    : (low + high) / 2;
        cell.low[axis] = low;
        cell.high[axis] = high;
        index /= interval_count(self, axis);
    }
    return cell;
}

// Keeps the cells on whichever side has fewer.
static bool choose_cells(const Cutter *self, const double *parameters, Arena *arena) {
    Region *region = self->region, sides[2] = {*region, *region};
    size_t cells = 1, slots = 0;
    for (size_t axis = 0; axis < region->axes; axis++) {
        cells *= interval_count(self, axis);
        slots = MAX(slots, region->slots[axis] + 1);
    }
    const double **inputs = ALLOCATE(arena, const double *, slots);
    double *scratch = ALLOCATE(arena, double, formula_scratch(self->formula));
    if (arena->exhausted)
        return false;
    double point[MAX_AXES], truth = 0;
    for (size_t axis = 0; axis < region->axes; axis++)
        inputs[region->slots[axis]] = &point[axis];
    for (size_t index = 0; index < cells; index++) {
        Cell cell = grid_cell(self, index, point);
        formula_evaluate(self->formula, inputs, parameters, 1, scratch, &truth);
        Region *side = &sides[truth == 0];
        if (side->count++ < MAX_CELLS)
            side->cells[side->count - 1] = cell;
    }
    sides[1].outside = true;
    *region = sides[sides[1].count < sides[0].count];
    return region->count <= MAX_CELLS;
}

bool formula_region(const Formula *formula, const double *parameters, Arena *arena,
                    Region *region) {
    *region = (Region){0};
    Cutter cutter = {formula, constant_values(formula, parameters, arena), .region = region};
    return cutter.constants && cut_condition(&cutter, formula->count - 1) &&
           choose_cells(&cutter, parameters, arena);
}

// sin(s x + c) = s cos(c) sin(x) + sin(c) cos(x), for an angle x and s = 1 or -1
static bool linear_wave(const LinearBasis *basis, const double *inner, double phase, double *form) {
    size_t size = basis->count + 2 * basis->angles, terms = 0, sine = basis->count;
    bool found = false;
    for (size_t i = 0; i < size; i++)
        terms += inner[i] != 0;
    for (size_t i = 0; i < basis->count; sine += basis->is_angle[i++] ? 2 : 0)
        if (basis->is_angle[i] && fabs(inner[i]) == 1) {
            form[sine] = inner[i] * cos(inner[size] + phase);
            form[sine + 1] = sin(inner[size] + phase);
            found = true;
        }
    return found && terms == 1;
}

static bool linear_node(const FormulaNode *node, const LinearBasis *basis, const double *constants,
                        Matrix forms, double *form) {
    const double *a = matrix_row(forms, node->operand[0]), *b = matrix_row(forms, node->operand[1]);
    double fixed_a = constants[node->operand[0]], fixed_b = constants[node->operand[1]];
    double of_a = 0, of_b = 0;
    switch (node->operation) {
    case OP_INPUT: form[node->slot - basis->first] = 1; return true;
    case OP_SIN: return linear_wave(basis, a, 0, form);
    case OP_COS: return linear_wave(basis, a, M_PI_2, form);
    case OP_NEGATE: of_a = -1; break;
    case OP_ADD: of_a = of_b = 1; break;
    case OP_SUBTRACT: of_a = 1, of_b = -1; break;
    case OP_MULTIPLY: *(isnan(fixed_a) ? &of_a : &of_b) = isnan(fixed_a) ? fixed_b : fixed_a; break;
    case OP_DIVIDE: of_a = 1 / fixed_b; break;
    default: return false;
    }
    for (size_t i = 0; i < forms.columns; i++)
        form[i] = of_a * a[i] + of_b * b[i];
    return all_finite(form, forms.columns);
}

bool formula_linear(const Formula *formula, const double *parameters, const LinearBasis *basis,
                    Arena *arena, double *form) {
    size_t size = basis->count + 2 * basis->angles;
    const double *constants = constant_values(formula, parameters, arena);
    Matrix forms = matrix_allocate(arena, formula->count, size + 1);
    if (arena->exhausted)
        return false;
    for (size_t n = 0; n < formula->count; n++)
        if (isfinite(constants[n]))
            AT(forms, n, size) = constants[n];
        else if (!linear_node(&formula->nodes[n], basis, constants, forms, matrix_row(forms, n)))
            return false;
    memcpy(form, matrix_row(forms, formula->count - 1), (size + 1) * sizeof *form);
    return true;
}
