/* A matmul is checked four ways, each far cheaper than the product itself:
 *   - on quarters, where nothing rounds, every row's weighted sum must be exactly right;
 *   - with inputs of 16 bits or fewer, sums that cancel must come out exactly (cancelling.h);
 *   - on the timed data, the weighted sum of every 16 elements must be right within rounding;
 *   - on the timed data, spot checks against the host's dot products measure the precision.
 * In i8 nothing ever rounds, so the timed data get the exact sums too. A narrow C rounds even sums
 * of quarters, which spoils a row's sum; so there each element is compared with its exact value. */
#include "kernels/check/check.h"
#include "kernels/check/pattern.h"
#include "kernels/matmul/cancelling.h"
#include "kernels/matmul/narrow.h"
#include "kernels/matmul/reference.h"
#include "kernels/matmul/segments.h"

#include <inttypes.h>
#include <math.h>

/* The host's share of a check, in multiplications. */
#define HOST_BUDGET (INT64_C(1) << 20)
#define MIN_SPOTS 8
/* Inputs that are used once get few spots, and each launch others. */
#define FRESH_SPOTS 4
/* B * W is made for a strip of columns at a time, of about this size. */
#define STRIP_BYTES (INT64_C(32) << 20)

/* The helpers of family.c. */
enum {
    EXPECT_ROWS,
    COMPARE_ROWS,
    SPOTS,
    POISON_NARROW,
    FILL_CANCELLING,
    COMPARE_CANCELLING,
    SEGMENTS_F32,
    SEGMENTS_F64 = SEGMENTS_F32 + 2
};

static struct product product_of(const struct arena *arena, const struct subject *subject,
                                 enum data data) {
    const struct kernel_case *the_case = &subject->the_case;
    enum dtype dtype = case_dtype(the_case);
    return (struct product){case_value(the_case, "m"),
                            case_value(the_case, "n"),
                            case_value(the_case, "k"),
                            dtype,
                            (data == DATA_EXACT ? PATTERN_QUARTERS : PATTERN_UNIFORM) + dtype,
                            (uint32_t)arena_key(arena, KEY_A),
                            (uint32_t)arena_key(arena, KEY_B),
                            case_b_layout(the_case),
                            case_c_dtype(the_case)};
}

static bool is_exact(const struct product *product) {
    return product->pattern < PATTERN_UNIFORM || product->dtype == DTYPE_I8;
}

static int64_t output_start(const struct arena *arena) {
    return (int64_t)arena->operands.regions[OPERAND_OUTPUT].offset / 4;
}

static bool poison_output(struct arena *arena, const struct product *product, struct error *error) {
    if (!C_DTYPE_IS_NARROW(product->c_dtype)) {
        return words_fill(arena, OPERAND_OUTPUT, (struct contents){.pattern = PATTERN_HUGE}, error);
    }
    int64_t words = (product->m * product->n + 1) / 2;
    struct helper_call call = {
        &matmul_family.helpers[POISON_NARROW], (words - 1) / CHECK_SPAN + 1,
        HELPER_SLOTS(OPERAND_OUTPUT),
        HELPER_VALUES(output_start(arena), words, narrow_poison(product->c_dtype))};
    arena_holds(arena, OPERAND_OUTPUT, (int64_t[5]){0});
    return words_fill_guards(arena, OPERAND_OUTPUT, error) && arena_call(arena, &call, error);
}

static bool has_cancelling_data(const struct kernel_case *the_case) {
    return DTYPE_MAY_NARROW(case_dtype(the_case));
}

static bool fill_cancelling(struct arena *arena, const struct product *product,
                            enum operand operand, struct error *error) {
    struct region region = arena->operands.regions[operand];
    int64_t words = ((int64_t)region.bytes + 3) / 4;
    bool is_b = operand == OPERAND_B, along_k = !is_b || product->b_layout == B_LAYOUT_NK;
    struct helper_call call = {&matmul_family.helpers[FILL_CANCELLING],
                               (words - 1) / CHECK_SPAN + 1, HELPER_SLOTS(operand),
                               HELPER_VALUES((int64_t)region.offset / 4, words, product->dtype,
                                             is_b ? product->b_key : product->a_key, is_b,
                                             is_b ? product->n : product->m, product->k, along_k,
                                             cancelling_bits(product->dtype, product->k))};
    arena_holds(arena, (int)operand, (int64_t[5]){0});
    return words_fill_guards(arena, operand, error) && arena_call(arena, &call, error);
}

static bool arm(struct arena *arena, struct subject *subject, enum data data, struct error *error) {
    struct product product = product_of(arena, subject, data);
    if (data == DATA_CANCELLING) {
        return fill_cancelling(arena, &product, OPERAND_A, error) &&
               fill_cancelling(arena, &product, OPERAND_B, error) &&
               poison_output(arena, &product, error);
    }
    struct contents a = {product.pattern, product.a_key, 0},
                    b = {product.pattern, product.b_key, 0};
    return words_fill(arena, OPERAND_A, a, error) && words_fill(arena, OPERAND_B, b, error) &&
           poison_output(arena, &product, error);
}

/* Leaves B * weights in the first k sums, and A * B * weights in the next m. */
static bool expect_rows(struct arena *arena, const struct product *product, struct error *error) {
    int64_t m = product->m, n = product->n, k = product->k, pattern = product->pattern;
    int64_t weight_key = arena_key(arena, KEY_WEIGHTS);
    struct strides strides = product_b_strides(product);
    struct helper_call b = {
        &matmul_family.helpers[EXPECT_ROWS], k, HELPER_SLOTS(SLOT_REFERENCE),
        HELPER_VALUES(0, k, n, strides.k, strides.n, pattern, product->b_key, weight_key)};
    struct helper_call a = {&matmul_family.helpers[EXPECT_ROWS], m, HELPER_SLOTS(SLOT_REFERENCE),
                            HELPER_VALUES(k, m, k, k, 1, pattern, product->a_key, weight_key)};
    return arena_reserve(arena, SLOT_REFERENCE, 8 * (size_t)(k + m), error) &&
           (arena_holds(arena, SLOT_REFERENCE,
                        (int64_t[5]){m, n, k, 2 * pattern + product->b_layout, weight_key}) ||
            (arena_call(arena, &b, error) && arena_call(arena, &a, error)));
}

static double element_tolerance(const struct product *product) {
    return is_exact(product) ? 0 : matmul_tolerance(product->dtype, product->k);
}

static bool queue_rows(struct arena *arena, const void *context, int64_t first, int64_t count,
                       struct error *error) {
    const struct product *product = context;
    struct helper_call call = {&matmul_family.helpers[COMPARE_ROWS], count,
                               HELPER_SLOTS(SLOT_REPORT, OPERAND_OUTPUT, SLOT_REFERENCE),
                               HELPER_VALUES(output_start(arena), first, count, product->n,
                                             product->k, product->pattern,
                                             arena_key(arena, KEY_WEIGHTS), arena->ticket)};
    return arena_call(arena, &call, error);
}

static bool queue_segments(struct arena *arena, const void *context, int64_t first, int64_t count,
                           struct error *error) {
    const struct product *product = context;
    int64_t n = product->n, k = product->k, weight_key = arena_key(arena, KEY_WEIGHTS);
    int64_t bundle_bytes = k * BUNDLE_SEGMENTS * (int64_t)DTYPE_OUTPUT_BYTES(product->dtype);
    int64_t most = STRIP_BYTES > bundle_bytes ? STRIP_BYTES / bundle_bytes : 1;
    const struct kernel *helpers =
        &matmul_family.helpers[product->dtype == DTYPE_F64 ? SEGMENTS_F64 : SEGMENTS_F32];
    struct strides strides = product_b_strides(product);
    union float_bits slack = {is_exact(product) ? 0
                                                : (float)matmul_segment_slack(product->dtype, k)};
    int64_t bundle_columns = (int64_t)BUNDLE_SEGMENTS * segment_columns(product->pattern);
    arena_holds(arena, SLOT_REFERENCE, (int64_t[5]){0});
    bool ok = true;
    for (int64_t column = 0; ok && column < n; column += most * bundle_columns) {
        int64_t left = (n - column - 1) / bundle_columns + 1, bundles = left < most ? left : most;
        struct helper_call weigh = {&helpers[0],
                                    (bundles * k * BUNDLE_SEGMENTS - 1) / CHECK_THREADS + 1,
                                    HELPER_SLOTS(SLOT_REFERENCE),
                                    HELPER_VALUES(column, bundles, n, k, strides.k, strides.n,
                                                  product->pattern, product->b_key, weight_key)};
        struct helper_call compare = {&helpers[1], (bundles * count - 1) / CHECK_THREADS + 1,
                                      HELPER_SLOTS(SLOT_REPORT, OPERAND_OUTPUT, SLOT_REFERENCE),
                                      HELPER_VALUES(output_start(arena), first, count, column,
                                                    bundles, n, k, product->pattern, product->a_key,
                                                    weight_key, slack.bits, product->c_dtype,
                                                    arena->ticket)};
        ok = (column > 0 ||
              arena_reserve(arena, SLOT_REFERENCE, (size_t)(bundles * bundle_bytes), error)) &&
             arena_call(arena, &weigh, error) && arena_call(arena, &compare, error);
    }
    return ok;
}

static bool download_elements(const struct arena *arena, const struct product *product,
                              int64_t first, int64_t count, void *elements, struct error *error) {
    size_t element_bytes = C_DTYPE_BYTES(product->c_dtype);
    struct region part = arena->operands.regions[OPERAND_OUTPUT];
    part.offset += (size_t)first * element_bytes;
    part.bytes = (size_t)count * element_bytes;
    return device_download(elements, part, error) && device_finish(error);
}

/* The guard zone starts on a word, so an odd number of narrow elements leaves half of one bare. */
static bool check_last_half_word(const struct arena *arena, const struct product *product,
                                 struct error *error) {
    int64_t elements = product->m * product->n;
    uint16_t beyond;
    if (!C_DTYPE_IS_NARROW(product->c_dtype) || elements % 2 == 0) {
        return true;
    }
    return download_elements(arena, product, elements, 1, &beyond, error) &&
           (beyond == narrow_poison(product->c_dtype) ||
            wrong_output(error, "c[%" PRId64 "]: found 0x%04x: a write past the end", elements,
                         beyond));
}

static bool wrong_element(const struct product *product, int64_t row, int64_t column,
                          long double expected, struct found found, const char *cause,
                          struct error *error) {
    int digits = product->dtype == DTYPE_F64 ? 17 : product->dtype == DTYPE_I8 ? 10 : 9;
    return wrong_output(error,
                        "c[%" PRId64 "] (row %" PRId64 ", column %" PRId64
                        "): expected %.*Lg, found %.*g: %s",
                        row * product->n + column, row, column, digits, expected, digits,
                        found.value, found.is_poison ? STILL_POISON : cause);
}

static bool report_element(const struct product *product, int64_t row, int64_t column,
                           struct reference reference, struct found found, struct error *error) {
    struct error cause = {0};
    if (is_exact(product) && C_DTYPE_IS_NARROW(product->c_dtype)) {
        error_set(&cause, "on these inputs it must be the exact sum, rounded once to the nearest");
    } else if (is_exact(product)) {
        error_set(&cause, "on these inputs it must be exact, since no sum needs rounding");
    } else {
        error_set(&cause, "the error, %.2g, exceeds the tolerance, %.2g",
                  reference_error(reference, found), matmul_tolerance(product->dtype, product->k));
    }
    return wrong_element(product, row, column, reference.value, found, cause.text, error);
}

/* Always fails: it names the first bad element of a row whose sum was wrong. */
static bool report_row(const struct arena *arena, const struct product *product, int64_t row,
                       struct result_record *result, struct error *error) {
    enum { CHUNK = 1024 };
    double chunk[CHUNK];
    size_t element_bytes = C_DTYPE_BYTES(product->c_dtype);
    for (int64_t column = 0; column < product->n; column++) {
        if (column % CHUNK == 0) {
            int64_t count = product->n - column < CHUNK ? product->n - column : CHUNK;
            if (!download_elements(arena, product, row * product->n + column, count, chunk,
                                   error)) {
                return false;
            }
        }
        struct reference reference = reference_element(product, row, column);
        struct found found =
            found_at(product->c_dtype, (char *)chunk + (size_t)(column % CHUNK) * element_bytes);
        if (reference_error(reference, found) > element_tolerance(product)) {
            result->max_error = reference_error(reference, found);
            return report_element(product, row, column, reference, found, error);
        }
    }
    return wrong_output(error, "row %" PRId64 " of c failed its checksum", row);
}

static bool check_spots(struct arena *arena, const struct product *product,
                        struct result_record *result, struct error *error) {
    int64_t key = arena_key(arena, KEY_SPOTS), elements = product->m * product->n;
    struct helper_call call = {&matmul_family.helpers[SPOTS], 1,
                               HELPER_SLOTS(SLOT_REPORT, OPERAND_OUTPUT),
                               HELPER_VALUES(REPORT_SPOTS, output_start(arena), elements,
                                             C_DTYPE_BYTES(product->c_dtype), key)};
    bool alarm;
    if (!arena_call(arena, &call, error) || !arena_read_report(arena, &alarm, error)) {
        return false;
    }
    int64_t spots = arena->draw > 0 ? FRESH_SPOTS : MIN_SPOTS + HOST_BUDGET / product->k;
    for (u32 spot = 0; spot < spots && spot < CHECK_THREADS; spot++) {
        int64_t index = (int64_t)pattern_spot((u32)key, spot, (u64)elements);
        int64_t row = index / product->n, column = index % product->n;
        struct reference reference = reference_element(product, row, column);
        struct found found = found_at(product->c_dtype, &arena->report[REPORT_SPOTS + 2 * spot]);
        result->max_error = fmax(result->max_error, reference_error(reference, found));
        if (result->max_error > result->tolerance) {
            return report_element(product, row, column, reference, found, error);
        }
    }
    return true;
}

static bool queue_cancelled(struct arena *arena, const void *context, int64_t first, int64_t count,
                            struct error *error) {
    const struct product *product = context;
    struct helper_call call = {
        &matmul_family.helpers[COMPARE_CANCELLING], (count - 1) / CHECK_SPAN + 1,
        HELPER_SLOTS(SLOT_REPORT, OPERAND_OUTPUT),
        HELPER_VALUES(output_start(arena), first, count, product->n, product->k, product->a_key,
                      product->b_key, cancelling_bits(product->dtype, product->k), product->c_dtype,
                      arena->ticket)};
    return arena_call(arena, &call, error);
}

static bool verify_cancelled(struct arena *arena, const struct product *product,
                             struct error *error) {
    int64_t bad = -1;
    if (!words_check_guards(arena, error) || !check_last_half_word(arena, product, error) ||
        !first_bad_item(arena, queue_cancelled, product, product->m * product->n, &bad, error)) {
        return false;
    }
    if (bad < 0) {
        return true;
    }
    int64_t row = bad / product->n, column = bad % product->n;
    float expected = cancelling_sum(product->a_key, product->b_key, (u64)row, (u64)column,
                                    (u64)product->k, cancelling_bits(product->dtype, product->k));
    uint32_t element = 0;
    return download_elements(arena, product, bad, 1, &element, error) &&
           wrong_element(product, row, column, expected, found_at(product->c_dtype, &element),
                         "on these inputs it is exact if products and partial sums stay in f32",
                         error);
}

static bool verify(struct arena *arena, struct subject *subject, enum data data,
                   struct result_record *result, struct error *error) {
    struct product product = product_of(arena, subject, data);
    if (data == DATA_CANCELLING) {
        return verify_cancelled(arena, &product, error);
    }
    struct contents a = {product.pattern, product.a_key, 0},
                    b = {product.pattern, product.b_key, 0};
    const struct expectation expectations[] = {
        {OPERAND_OUTPUT, "c", NULL}, {OPERAND_A, "a", &a}, {OPERAND_B, "b", &b}};
    result->tolerance = matmul_tolerance(product.dtype, product.k);
    int64_t bad_row = -1;
    bool by_rows = is_exact(&product) && !C_DTYPE_IS_NARROW(product.c_dtype);
    if (!words_check(arena, expectations, COUNT_OF(expectations), 0, error) ||
        !check_last_half_word(arena, &product, error) ||
        (by_rows && !expect_rows(arena, &product, error)) ||
        !first_bad_item(arena, by_rows ? queue_rows : queue_segments, &product, product.m, &bad_row,
                        error)) {
        return false;
    }
    if (bad_row >= 0) {
        return report_row(arena, &product, bad_row, result, error);
    }
    return data == DATA_EXACT || check_spots(arena, &product, result, error);
}

const struct family_check matmul_check = {
    &matmul_family, .has_exact_data = true, .has_cancelling_data = has_cancelling_data,
    .arm = arm,     .verify = verify,       .vendor_candidates = device_vendor_matmul};
