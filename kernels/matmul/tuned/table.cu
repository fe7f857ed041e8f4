/* Joins the tables of the paths, which are compiled for different sets of cards. */
#include "kernels/matmul/tuned/candidate.cuh"

const tuned_candidate *tuned_matmul_candidate(size_t index) {
    using namespace tuned;
    const tuned_candidate *const tables[] = {simt_candidates(), mma_sm75_candidates(),
                                             mma_sm80_candidates(), async_candidates(),
                                             tma_candidates()};
    return row_of_tables(tables, index);
}
