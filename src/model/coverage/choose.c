#include "model/coverage/choose.h"

#include "core/random.h"
#include "core/text.h"
#include "model/coverage/coverage.h"

#include <string.h>

enum { PROBES = 4096, MOST_PAIRS = 300, MOST_TRIPLES = 56 };

// A field is judged by how many probes it rules out that no chosen field already does.
typedef struct {
    Field field;
    bool usable;
    bool near[PROBES], outside[PROBES];
} Candidate;

typedef struct {
    const Cloud *cloud;
    Candidate *candidates;
    size_t count;
    double *probes;    // [states][PROBES]
    float *scratch;    // for each worker: a field's cells, then field_build's own
    double *distances; // for each worker
    size_t distance_count;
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

static float *build(const Chooser *chooser, Candidate *candidate, int worker) {
    float *cells = chooser->scratch + (size_t)worker * (field_size(3) + field_scratch());
    candidate->field.cells = cells;
    candidate->usable = field_build(chooser->cloud, &candidate->field, cells + field_size(3),
                                    chooser->distances + (size_t)worker * chooser->distance_count);
    return cells;
}

static void try_candidate(void *context, size_t index, int worker) {
    const Chooser *chooser = context;
    Candidate *candidate = &chooser->candidates[index];
    build(chooser, candidate, worker);
    if (!candidate->usable)
        return;
    double *distances = chooser->distances + (size_t)worker * chooser->distance_count;
    memset(distances, 0, PROBES * sizeof *distances);
    field_add(&candidate->field, chooser->probes, PROBES, PROBES, distances);
    for (size_t i = 0; i < PROBES; i++) {
        candidate->near[i] = distances[i] > 0;
        candidate->outside[i] = distances[i] > 0.75 * candidate->field.tolerance;
    }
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
        .scratch = ALLOCATE(arena, float, threads *(field_size(3) + field_scratch())),
        .distance_count = MAX(cloud->count, PROBES),
    };
    chooser.distances = ALLOCATE(arena, double, threads *chooser.distance_count);
    TRY(arena_status(arena, error));
    Random random = random_stream(seed, RANDOM_COVERAGE, 0);
    make_probes(cloud, states, &random, chooser.probes);
    add_candidates(&chooser, states, MIN(states, 2), MOST_PAIRS, &random);
    if (states > 2)
        add_candidates(&chooser, states, 3, MOST_TRIPLES, &random);
    work_parallel((int)threads, chooser.count, try_candidate, &chooser);

    bool ruled_out[PROBES] = {0};
    double rows[MAX_FIELDS_KEPT][4];
    size_t kept = 0;
    for (size_t rank = 2; rank <= 3; rank++)
        for (Candidate *best; kept < MAX_FIELDS_KEPT - (rank == 2 ? 2 : 0) &&
                              (best = best_candidate(&chooser, rank, ruled_out));
             kept++) {
            for (size_t i = 0; i < PROBES; i++)
                ruled_out[i] |= best->near[i];
            for (size_t d = 0; d < 3; d++)
                rows[kept][d] = d < best->field.rank ? (double)best->field.axis[d] : -1;
            rows[kept][3] = best->field.tolerance;
            char name[48];
            text_format(name, sizeof name, "coverage/field_%zu", kept);
            arrays_put(arrays, name, ARRAY_FLOAT, SHAPE(field_size(best->field.rank)),
                       build(&chooser, best, 0));
        }
    arrays_put(arrays, "coverage/fields", ARRAY_DOUBLE, SHAPE(kept, 4), rows);
    return arena_status(&arrays->arena, error);
}
