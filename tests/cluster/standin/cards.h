/* The made-up cards that the stand-in drivers present. They can be listed and can answer the probe
 * of a worker's TRY. They run nothing else and have no clock, so they never yield a time.
 *
 *   STANDIN_DRIVER        driver version, such as 580
 *   STANDIN_CARDS         "CAPABILITY BUS INSTANCE NAME;..."; INSTANCE is 0 without MIG,
 *                         and a NAME with "broken" in it fails the probe
 *   CUDA_VISIBLE_DEVICES  positions in that list; all of them if it is not set
 */
#ifndef TESTS_CLUSTER_STANDIN_CARDS_H
#define TESTS_CLUSTER_STANDIN_CARDS_H

#include <stdbool.h>

enum { STANDIN_MAX_CARDS = 32, STANDIN_PROBE_ANSWER = 42 };

struct standin_card {
    int capability, bus, instance;
    char name[64];
    bool broken;
};

int standin_driver(void);

/* Fills in the visible cards and returns their number. */
int standin_cards(struct standin_card cards[STANDIN_MAX_CARDS]);

void standin_uuid(const struct standin_card *card, bool of_instance, unsigned char uuid[16]);

#endif
