#include "tests/unit/scratch.h"

#include "common/random.h"
#include "common/text.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder;

int scratch_enter(void **state) {
    (void)state;
    const char *temporary = getenv("TMPDIR");
    folder = text_format("%s/gpucampaign-test-XXXXXX", temporary ? temporary : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int scratch_leave(void **state) {
    (void)state;
    int status = nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
    return status;
}

void scratch_write(const char *name, const void *bytes, size_t size) {
    unlink(name); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        abort();
    }
}

struct buffer scratch_read(const char *name) {
    struct buffer bytes = {0};
    FILE *file = fopen(name, "rb");
    if (!file) {
        abort();
    }
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        buffer_append(&bytes, block, size);
    }
    fclose(file);
    return bytes;
}

void scratch_mutate(struct buffer *bytes, uint64_t *random) {
    size_t at = random_next(random) % bytes->size, from = random_next(random) % bytes->size;
    size_t length = 1 + random_next(random) % 8;
    uint64_t kind = random_next(random) % 4;
    struct buffer changed = {0};
    buffer_append(&changed, bytes->data, at);
    if (kind < 2) {
        char byte = (char)(kind == 0 ? bytes->data[from] : (char)random_next(random));
        buffer_append(&changed, &byte, 1);
        at++;
    } else if (kind == 2) {
        buffer_append(&changed, bytes->data + from, from + length < bytes->size ? length : 1);
    } else if (at + length < bytes->size) {
        at += length;
    }
    buffer_append(&changed, bytes->data + at, bytes->size - at);
    buffer_free(bytes);
    *bytes = changed;
}
