/* Numbers and model names in the few characters that a table has for them. */
#ifndef CAMPAIGN_SUMMARY_WORDING_H
#define CAMPAIGN_SUMMARY_WORDING_H

#include "campaign/summary/tally.h"

/* A positive number to four digits or so; empty for NaN. */
struct number_text {
    char text[32];
};
struct number_text number_text(double value, const char *unit);
struct number_text time_text(double seconds);

/* The name, safe to print. One that must be cut to `room` characters, or that another model shares,
 * gets its number from the list of devices. The caller frees it. */
char *model_title(const struct tally *tally, size_t model, size_t room);

#endif
