/* Joins the tables of the techniques, which are compiled for different sets of cards. */
#include "kernels/copy/tuned/copy.cuh"

const tuned_candidate *tuned_copy_candidate(size_t index) {
    const tuned_candidate *const tables[] = {tuned::vector_copy_candidates(),
                                             tuned::bulk_copy_candidates()};
    return tuned::row_of_tables(tables, index);
}
