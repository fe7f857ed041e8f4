/* Advice for a name that is not known. */
#ifndef CAMPAIGN_JOB_SUGGEST_H
#define CAMPAIGN_JOB_SUGGEST_H

/* "did you mean 'NEAREST'?", or the whole list if none is near. `known` is joined by commas. The
 * caller frees the advice. */
char *suggest(const char *name, const char *known);

#endif
