/* The two ways to run a worker. Each returns the exit status. */
#ifndef SRC_WORKER_MODES_H
#define SRC_WORKER_MODES_H

/* Answers a rank, as common/protocol.h describes. */
int worker_serve(void);

/* Runs the cases on the command line, for profilers and memory checkers. */
int worker_by_hand(int argc, char **argv);

#endif
