/* Reads a kernel's name and parameter types from PTX, where every driver version has them. */
#include "src/cuda/nvrtc.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const char entry_mark[] = ".entry ";

static bool read_kind(const char *line, enum parameter_kind *kind) {
    *kind = strstr(line, ".f32 ")   ? TAKES_FLOAT
            : strstr(line, ".f64 ") ? TAKES_DOUBLE
            : strstr(line, ".u64 ") || strstr(line, ".b64 ") || strstr(line, ".s64 ")
                ? TAKES_64_BITS
                : TAKES_32_BITS;
    return *kind != TAKES_32_BITS || strstr(line, ".u32 ") || strstr(line, ".b32 ") ||
           strstr(line, ".s32 ");
}

static bool read_signature(const char *list, struct signature *signature, struct error *error) {
    char *parameters = text_format("%.*s", (int)strcspn(list, ")"), list);
    const char *rest = parameters;
    bool ok = true;
    for (char *item; ok && (item = text_next_item(&rest, ',')); free(item)) {
        if (!strstr(item, ".param")) {
            continue;
        }
        ok = (signature->count < LAUNCH_MAX_ARGUMENTS &&
              read_kind(item, &signature->kinds[signature->count])) ||
             fail(error,
                  "cannot pass parameter %zu: a kernel takes up to %d pointers and 32- or "
                  "64-bit numbers",
                  signature->count + 1, LAUNCH_MAX_ARGUMENTS);
        signature->count++;
    }
    free(parameters);
    return ok;
}

bool ptx_read_entry(struct compiled_code *code, struct error *error) {
    const char *found = NULL;
    size_t matches = 0;
    for (const char *next = code->ptx.data; (next = strstr(next, entry_mark));) {
        next += strlen(entry_mark);
        size_t length = strcspn(next, "( \n");
        if (!code->entry || (strlen(code->entry) == length && !memcmp(next, code->entry, length))) {
            found = next;
            matches++;
        }
    }
    if (matches == 0) {
        return fail(error, "no __global__ function was compiled; name a template's instance with "
                           "`entry`, such as \"copy<float>\"");
    }
    if (matches > 1) {
        return fail(error, "there are %zu kernels; name one with `entry`", matches);
    }
    free(code->entry);
    code->entry = text_format("%.*s", (int)strcspn(found, "( \n"), found);
    return read_signature(found, &code->signature, error);
}
