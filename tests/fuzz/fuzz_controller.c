// A controller file's reader, in two halves, since checksums would stop nearly every change before
// the second. An input that starts with 'P' is a zip file, and with 0x93 one array. Any other is a
// list of changes to the arrays of a real controller, which must then be refused or act within
// bounds.
#include "control/controller.h"
#include "fuzz/fuzz.h"
#include "store/npy.h"
#include "store/npz.h"

enum { KINDS = 4, CHANGE_SIZE = 12 };

#define TINY_SEARCH "controller={horizon: 2, population: 4, iterations: 1}"

static const Fitted *original(size_t kind) {
    static prudent_controller *made[KINDS];
    const char *const *overrides[KINDS] = {
        OVERRIDES(TINY_SEARCH, "data.collect=300", "data.history=1", "model.steps=20",
                  "hazards.fast={when: v > 1, budget: 0}"),
        OVERRIDES(TINY_SEARCH, "data.collect=30", "model={kind: gp, epochs: 3}", "angles=[x]"),
        OVERRIDES("data.collect=30", "model={kind: gp, epochs: 3}",
                  "controller={kind: policy, horizon: 4, basis: 3, rounds: 1, epochs: 2}"),
        OVERRIDES("data.collect=99", "model.steps=20",
                  "controller={kind: policy, horizon: 4, form: linear, rounds: 1, epochs: 2}"),
    };
    if (!made[kind])
        made[kind] = make_controller(TROLLEY, overrides[kind]);
    return made[kind]->fitted;
}

static void apply(const uint8_t *change, Arrays *arrays) {
    Array *array = arrays->first;
    for (size_t i = 0; array && i < change[0]; i++)
        array = array->next ? array->next : arrays->first;
    // With other parameters a policy is searched for again, which is slow and reads nothing more.
    if (!array || strcmp(array->name, "controller/parameters") == 0)
        return;
    size_t size = array_bytes(array->type, array->shape), place = change[2] + 256U * change[3];
    if (change[1] == 0) {
        arrays_remove(arrays, array->name);
    } else if (change[1] < 64) {
        Shape shape = array->shape;
        shape.size[change[1] % MAX_RANK] = change[2] % 70;
        shape.rank = change[3] < 16 ? change[3] % (MAX_RANK + 1) : shape.rank;
        ArrayType type = change[4] < 16 ? change[4] % 4 : array->type;
        if (array_bytes(type, shape) < 1 << 20)
            memcpy(arrays_add(arrays, array->name, type, shape), array->data,
                   MIN(size, array_bytes(type, shape)));
    } else if (size >= 8) {
        memcpy((char *)array->data + place % (size / 8) * 8, change + 4, 8);
    } else {
        memcpy(array->data, change + 4, size);
    }
}

static void open_changed(const uint8_t *bytes, size_t size, Arrays *arrays) {
    const Fitted *fitted = original(bytes[0] % KINDS);
    REQUIRE(!arrays_copy(arrays, &fitted->arrays, "", &test_error));
    for (size_t at = 1; at + CHANGE_SIZE <= size; at += CHANGE_SIZE)
        apply(bytes + at, arrays);
    prudent_controller *controller = NULL;
    if (!accepted(controller_open(&fitted->task, arrays, false, 1, &controller, &test_error)))
        return;
    for (int step = 0; step < 2; step++) {
        double action = NAN;
        prudent_controller_act(controller, (double[]){0.3, 40.0 * step}, &action);
        REQUIRE(fabs(action) <= 1);
    }
    prudent_controller_free(controller);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arrays arrays = {.file = "c.npz"};
    if (!size || bytes[0] == 'P')
        accepted(npz_read(&(Buffer){.data = (char *)bytes, .size = size}, &arrays, &test_error));
    else if (bytes[0] == 0x93)
        accepted(npy_read("a", (const char *)bytes, size, &arrays, &test_error));
    else
        open_changed(bytes, size, &arrays);
    arena_free(&arrays.arena);
    return 0;
}
