/* Host time. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

/* Monotonic, from an arbitrary start. */
double clock_seconds(void);

#endif
