#include "store/npz.h"

#include "core/text.h"
#include "store/checksum.h"
#include "store/npy.h"

#include <string.h>
#include <time.h>
#include <zip.h>

static const char SUFFIX[] = ".npy";

static bool add_array(zip_t *zip, const Array *array) {
    Buffer bytes = {0};
    npy_write(array, &bytes);
    zip_source_t *source =
        bytes.exhausted ? NULL : zip_source_buffer(zip, bytes.data, bytes.size, 1);
    if (!source) {
        buffer_free(&bytes);
        return false;
    }
    char name[256];
    text_format(name, sizeof name, "%s%s", array->name, SUFFIX);
    zip_int64_t index = zip_file_add(zip, name, source, 0);
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    time_t fixed = mktime(&(struct tm){.tm_year = 100, .tm_mday = 1, .tm_isdst = -1});
    return zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_mtime(zip, (zip_uint64_t)index, fixed, 0) == 0;
}

static bool copy_source(zip_source_t *source, Buffer *bytes) {
    zip_stat_t about;
    if (zip_source_stat(source, &about) != 0 || zip_source_open(source) != 0)
        return false;
    void *space = buffer_extend(bytes, about.size);
    bool copied = space && zip_source_read(source, space, about.size) == (zip_int64_t)about.size;
    return zip_source_close(source) == 0 && copied;
}

// It all happens in memory, so only memory can run out.
prudent_status npz_write(const Array *first, Buffer *bytes, prudent_error *error) {
    zip_source_t *source = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_TRUNCATE, NULL) : NULL;
    bool written = zip != NULL;
    if (zip)
        zip_source_keep(source);
    for (const Array *array = first; written && array; array = array->next)
        written = add_array(zip, array);
    written = written && zip_set_archive_comment(zip, BLANK_SEAL, sizeof BLANK_SEAL - 1) == 0 &&
              zip_close(zip) == 0;
    if (zip && !written)
        zip_discard(zip);
    written = written && copy_source(source, bytes);
    zip_source_free(source);
    if (written)
        seal_write(bytes);
    return written ? PRUDENT_OK : FAIL_MEMORY(error);
}

static prudent_status read_entry(zip_t *zip, zip_uint64_t index, size_t *budget, Buffer *bytes,
                                 Arrays *arrays, prudent_error *error) {
    Place place = {.file = arrays->file};
    zip_stat_t about;
    if (zip_stat_index(zip, index, 0, &about) != 0)
        return FAIL_AT(error, place, "it is damaged: %s", zip_strerror(zip));
    if (about.size > *budget)
        return FAIL_AT(error, place, "its arrays are larger than the limit of %d MiB",
                       MAX_NPZ_BYTES >> 20);
    *budget -= about.size;
    bytes->size = 0;
    if (!buffer_extend(bytes, about.size + 1))
        return FAIL_MEMORY(error);

    // The checksum is only compared once a read reaches the end.
    zip_file_t *file = zip_fopen_index(zip, index, 0);
    bool whole = file && zip_fread(file, bytes->data, about.size) == (zip_int64_t)about.size &&
                 zip_fread(file, bytes->data + about.size, 1) == 0;
    if (file)
        zip_fclose(file);
    if (!whole)
        return FAIL_AT(error, place, "it is damaged: '%.80s' fails its checksum", about.name);

    char name[256];
    const char *suffix = strrchr(about.name, '.');
    if (!suffix || strcmp(suffix, SUFFIX) != 0)
        return FAIL_AT(error, place, "it is not a controller: it holds '%.80s'", about.name);
    text_format(name, sizeof name, "%.*s", (int)(suffix - about.name), about.name);
    return npy_read(name, bytes->data, about.size, arrays, error);
}

prudent_status npz_read(const Buffer *bytes, Arrays *arrays, prudent_error *error) {
    Place place = {.file = arrays->file};
    zip_source_t *source = zip_source_buffer_create(bytes->data, bytes->size, 0, NULL);
    if (!source)
        return FAIL_MEMORY(error);
    zip_t *zip =
        bytes->size ? zip_open_from_source(source, ZIP_RDONLY | ZIP_CHECKCONS, NULL) : NULL;
    if (!zip) {
        zip_source_free(source);
        return FAIL_AT(error, place, "it is not a controller.npz, or it is damaged or cut short");
    }

    zip_int64_t count = zip_get_num_entries(zip, 0);
    prudent_status status = PRUDENT_OK;
    int comment = 0; // NumPy drops it, if it saves the arrays again
    zip_get_archive_comment(zip, &comment, ZIP_FL_ENC_RAW);
    if (comment && !seal_holds(bytes))
        status = FAIL_AT(error, place, "it is damaged: it fails its checksum");
    if (count > MAX_NPZ_ARRAYS)
        status = FAIL_AT(error, place, "it has more than the limit of %d arrays", MAX_NPZ_ARRAYS);
    Buffer entry = {0};
    size_t budget = MAX_NPZ_BYTES;
    for (zip_int64_t index = 0; !status && index < count; index++)
        status = read_entry(zip, (zip_uint64_t)index, &budget, &entry, arrays, error);
    buffer_free(&entry);
    zip_discard(zip);
    return status;
}
