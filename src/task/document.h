// YAML as a tree that remembers where each value was written, and that --set can edit.
#pragma once

#include "core/arena.h"

typedef enum { YAML_NULL, YAML_SCALAR, YAML_LIST, YAML_MAP } YamlKind;

typedef struct Yaml {
    YamlKind kind;
    const char *text; // of a scalar
    Place place;
    bool overridden;
    const char *file_text; // of the scalar that an override took the place of, or NULL
    const char *key;       // of an entry in a map
    Place key_place;
    struct Yaml *first, *next;
} Yaml;

enum { MAX_YAML_DEPTH = 16, MAX_YAML_VALUES = 50000, MAX_YAML_KEYS = 1000 };

// `file` names the text in places, and must outlive the tree.
prudent_status document_parse(const char *text, const char *file, Arena *arena, Yaml **root,
                              prudent_error *error);

// Applies one "KEY=VALUE" to a map. A null value makes the key count as absent.
prudent_status document_override(Yaml *root, const char *assignment, Arena *arena,
                                 prudent_error *error);

// The entry of a map, or NULL if it is absent or null, or if `map` is NULL or no map.
Yaml *document_find(const Yaml *map, const char *key);
