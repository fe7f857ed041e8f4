#include "campaign/job/suggest.h"

#include "common/buffer.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LENGTH 72

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, MAX_LENGTH), columns = strnlen(b, MAX_LENGTH);
    size_t cost[MAX_LENGTH + 1][MAX_LENGTH + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[rows][columns];
}

/* A kernel's name without its family is near to it. */
static size_t distance(const char *name, const char *candidate) {
    const char *dot = strchr(candidate, '.');
    size_t whole = edit_distance(name, candidate);
    return dot ? least(whole, edit_distance(name, dot + 1) + 1) : whole;
}

char *suggest(const char *name, const char *known) {
    size_t nearest = strnlen(name, MAX_LENGTH) / 3 + 2;
    char *advice = NULL;
    struct buffer all = {0};
    buffer_printf(&all, "choose from");
    const char *separator = " ";
    for (char *candidate; (candidate = text_next_item(&known, ',')); free(candidate)) {
        buffer_printf(&all, "%s%s", separator, candidate);
        separator = ", ";
        if (distance(name, candidate) < nearest) {
            nearest = distance(name, candidate);
            free(advice);
            advice = text_format("did you mean '%s'?", candidate);
        }
    }
    if (advice) {
        buffer_free(&all);
    }
    return advice ? advice : all.data;
}
