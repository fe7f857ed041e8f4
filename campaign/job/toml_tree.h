/* A TOML document as a plain tree with line numbers. toml++ does the parsing. */
#ifndef CAMPAIGN_JOB_TOML_TREE_H
#define CAMPAIGN_JOB_TOML_TREE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "common/error.h"

enum node_type {
    NODE_TABLE,
    NODE_LIST,
    NODE_STRING,
    NODE_INTEGER,
    NODE_REAL,
    NODE_BOOLEAN,
    NODE_DATE,
};

struct node {
    enum node_type type;
    unsigned line;
    char *key; /* an item of a list has the list's */
    char *text;
    int64_t integer; /* 0 or 1 for a boolean */
    double real;
    struct node *children; /* in the order of the file */
    size_t count;
};

/* On failure *line is where. Call toml_tree_free either way. */
bool toml_tree_parse(const char *text, size_t size, struct node *root, unsigned *line,
                     struct error *error);
void toml_tree_free(struct node *root);

#ifdef __cplusplus
}
#endif

#endif
