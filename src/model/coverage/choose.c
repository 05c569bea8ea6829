#include "model/coverage/choose.h"

#include "core/random.h"

#include "model/coverage/coverage.h"

#include <string.h>

enum { PROBES = 4096, MOST_PAIRS = 120, MOST_TRIPLES = 20 };

// A field is judged by how many probes it rules out that no chosen field already does.
typedef struct {
    Field field;
    bool usable;
    bool near[PROBES], outside[PROBES];
} Candidate;

typedef struct {
    float *cells, *scratch;
    uint8_t *outside;
    double distances[PROBES];
} Workspace;

typedef struct {
    const Cloud *cloud;
    Candidate *candidates;
    size_t count;
    double *probes; // [states][PROBES]
    Workspace *workspaces;
} Chooser;

// Points between two logged states find holes, states mixed from different rows find what never
// happened together, and uniform ones find empty corners.
static void make_probes(const Cloud *cloud, size_t states, Random *random, double *probes) {
    for (size_t i = 0; i < PROBES; i++) {
        size_t from = random_below(random, cloud->count), to = random_below(random, cloud->count);
        double share = random_uniform(random);
        for (size_t s = 0; s < states; s++) {
            const double *row = cloud->coordinates + s * cloud->count;
            probes[s * PROBES + i] = i % 8 == 0   ? random_uniform(random)
                                     : i % 2 == 0 ? row[random_below(random, cloud->count)]
                                                  : row[from] + share * (row[to] - row[from]);
        }
    }
}

// Lists every set of `rank` states or, where there are more than `most`, that many at random.
static void add_candidates(Chooser *chooser, size_t states, size_t rank, size_t most,
                           Random *random) {
    size_t left = states, wanted = most;
    for (size_t d = 1; d < rank; d++)
        left = left * (states - d) / (d + 1);
    for (size_t i = 0; i < states; i++)
        for (size_t j = i + 1; j < (rank > 1 ? states : i + 2); j++)
            for (size_t k = j + 1; k < (rank > 2 ? states : j + 2); k++)
                if (random_below(random, left--) < wanted) {
                    chooser->candidates[chooser->count++].field =
                        (Field){.rank = rank, .axis = {i, j, k}};
                    wanted--;
                }
}

static void try_candidate(void *context, size_t index, int worker) {
    const Chooser *chooser = context;
    Candidate *candidate = &chooser->candidates[index];
    Workspace *work = &chooser->workspaces[worker];
    candidate->field.cells = work->cells;
    candidate->field.outside = work->outside;
    candidate->usable = field_build(chooser->cloud, &candidate->field, work->scratch);
    if (!candidate->usable)
        return;
    memset(work->distances, 0, sizeof work->distances);
    field_add(&candidate->field, chooser->probes, PROBES, PROBES, work->distances);
    for (size_t i = 0; i < PROBES; i++) {
        candidate->near[i] = work->distances[i] > 0;
        candidate->outside[i] = field_excludes(&candidate->field, chooser->probes + i, PROBES);
    }
}

typedef struct {
    Chooser *chooser;
    Field fields[MAX_FIELDS_KEPT];
} Kept;

// Candidates shared their memory, so the few that are kept are built again.
static void build_kept(void *context, size_t index, int worker) {
    Kept *kept = context;
    field_build(kept->chooser->cloud, &kept->fields[index],
                kept->chooser->workspaces[worker].scratch);
}

// Three states are mapped more coarsely and cost more to look up, so they must show much that two
// cannot.
static Candidate *best_candidate(const Chooser *chooser, size_t rank, const bool *ruled_out) {
    Candidate *best = NULL;
    size_t most = rank == 3 ? PROBES / 100 : 0;
    for (Candidate *c = chooser->candidates; c < chooser->candidates + chooser->count; c++) {
        size_t gain = 0;
        for (size_t i = 0; c->usable && (c->field.rank == 3) == (rank == 3) && i < PROBES; i++)
            gain += c->outside[i] && !ruled_out[i];
        best = gain > most ? c : best;
        most = MAX(most, gain);
    }
    return best;
}

prudent_status fields_choose(const Cloud *cloud, size_t states, uint64_t seed,
                             const prudent_options *options, Arena *arena, Arrays *arrays,
                             prudent_error *error) {
    size_t threads = (size_t)MIN(options->threads, 16);
    Chooser chooser = {
        .cloud = cloud,
        .candidates = ALLOCATE(arena, Candidate, MIN(states * states, MOST_PAIRS) + MOST_TRIPLES),
        .probes = ALLOCATE(arena, double, states *PROBES),
        .workspaces = ALLOCATE(arena, Workspace, threads),
    };
    size_t largest = grid_size(MIN(states, 3));
    for (size_t i = 0; chooser.workspaces && i < threads; i++) {
        chooser.workspaces[i].cells = ALLOCATE(arena, float, largest);
        chooser.workspaces[i].scratch = ALLOCATE(arena, float, FIELD_SCRATCH *largest);
        chooser.workspaces[i].outside = ALLOCATE(arena, uint8_t, largest);
    }
    TRY(arena_status(arena, error));
    Random random = random_stream(seed, RANDOM_COVERAGE, 0);
    make_probes(cloud, states, &random, chooser.probes);
    add_candidates(&chooser, states, MIN(states, 2), MOST_PAIRS, &random);
    if (states > 2)
        add_candidates(&chooser, states, 3, MOST_TRIPLES, &random);
    work_parallel((int)threads, chooser.count, try_candidate, &chooser);

    bool ruled_out[PROBES] = {0};
    Kept kept = {.chooser = &chooser};
    int64_t axes[MAX_FIELDS_KEPT][3];
    size_t count = 0;
    for (size_t rank = 2; rank <= 3; rank++)
        for (Candidate *best; count < MAX_FIELDS_KEPT - (rank == 2 ? 2 : 0) &&
                              (best = best_candidate(&chooser, rank, ruled_out));
             count++) {
            for (size_t i = 0; i < PROBES; i++)
                ruled_out[i] |= best->near[i] || best->outside[i];
            for (size_t d = 0; d < 3; d++)
                axes[count][d] = d < best->field.rank ? (int64_t)best->field.axis[d] : -1;
            Field *field = &kept.fields[count];
            *field = best->field;
            Shape shape = SHAPE(grid_size(field->rank));
            field->cells =
                arrays_add(arrays, array_name("coverage/field", count).text, ARRAY_FLOAT, shape);
            field->outside =
                arrays_add(arrays, array_name("coverage/outside", count).text, ARRAY_BYTE, shape);
        }
    arrays_put(arrays, "coverage/fields", ARRAY_INTEGER, SHAPE(count, 3), axes);
    TRY(arena_status(&arrays->arena, error));
    work_parallel((int)threads, count, build_kept, &kept);
    return PRUDENT_OK;
}
