/* Prints what the tuned kernels decide on the host, for any card, with no card present.
 *
 *   tuned-plans table CAPABILITY SHARED_BYTES DTYPE M N K
 *       each matmul candidate that supports the problem: name, shared bytes, workspace bytes
 *   tuned-plans schedule M N STEPS BLOCKS OVERHEAD_STEPS
 *       each piece of 128 x 256 tiles: block, row, column, first step, steps, tail
 */
#include "kernels/matmul/tuned/schedule.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_table(char **numbers) {
    tuned_problem problem = {};
    problem.compute_capability = atoi(numbers[0]);
    problem.sm_count = 132;
    problem.max_shared_bytes = atoll(numbers[1]);
    problem.dtype = static_cast<dtype>(atoi(numbers[2]));
    problem.m = atoll(numbers[3]);
    problem.n = atoll(numbers[4]);
    problem.k = atoll(numbers[5]);
    for (size_t i = 0; const tuned_candidate *candidate = tuned_matmul_candidate(i); i++) {
        if (candidate->supports(&problem)) {
            printf("%s %zu %zu\n", candidate->name,
                   candidate->main_kernel(&problem).dynamic_shared_bytes,
                   candidate->workspace_bytes(&problem));
        }
    }
}

static void print_schedule(char **numbers) {
    tuned::Matrices matrices = {};
    matrices.m = atoll(numbers[0]);
    matrices.n = atoll(numbers[1]);
    const auto schedule = tuned::Schedule<128, 256>::balanced(
        matrices.m, matrices.n, atoi(numbers[2]), atoi(numbers[3]), atoi(numbers[4]));
    for (unsigned block = 0; block < schedule.blocks; block++) {
        schedule.for_each_piece(matrices, block, [&](tuned::Piece piece) {
            printf("%u %ld %ld %d %d %d\n", block, piece.corner.row, piece.corner.column,
                   piece.first_step, piece.steps, piece.tail);
        });
    }
}

int main(int count, char **arguments) {
    if (count == 8 && strcmp(arguments[1], "table") == 0) {
        print_table(arguments + 2);
    } else if (count == 7 && strcmp(arguments[1], "schedule") == 0) {
        print_schedule(arguments + 2);
    } else {
        fputs("see tests/tuned/plans.cu for the arguments\n", stderr);
        return 2;
    }
    return 0;
}
