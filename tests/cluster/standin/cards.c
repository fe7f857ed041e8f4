#include "tests/cluster/standin/cards.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int standin_driver(void) {
    const char *version = getenv("STANDIN_DRIVER");
    return version ? (int)strtol(version, NULL, 10) : 0;
}

static int read_cards(struct standin_card *cards) {
    int count = 0;
    for (char *next = getenv("STANDIN_CARDS"); next && *next && count < STANDIN_MAX_CARDS;
         count++) {
        struct standin_card *card = &cards[count];
        card->capability = (int)strtol(next, &next, 10);
        card->bus = (int)strtol(next, &next, 10);
        card->instance = (int)strtol(next, &next, 10);
        next += strspn(next, " ");
        int length = (int)strcspn(next, ";");
        snprintf(card->name, sizeof card->name, "%.*s", length, next);
        card->broken = strstr(card->name, "broken");
        next += length + (next[length] == ';');
    }
    return count;
}

int standin_cards(struct standin_card cards[STANDIN_MAX_CARDS]) {
    char *next = getenv("CUDA_VISIBLE_DEVICES");
    if (!next) {
        return read_cards(cards);
    }
    struct standin_card all[STANDIN_MAX_CARDS];
    int total = read_cards(all);
    int count = 0;
    for (; *next && count < total; next += *next == ',') {
        long position = strtol(next, &next, 10);
        if (position < 0 || position >= total) {
            break;
        }
        cards[count++] = all[position];
    }
    return count;
}

void standin_uuid(const struct standin_card *card, bool of_instance, unsigned char uuid[16]) {
    memset(uuid, 0, 16);
    uuid[0] = (unsigned char)card->bus;
    uuid[1] = (unsigned char)(of_instance ? card->instance : 0);
}
