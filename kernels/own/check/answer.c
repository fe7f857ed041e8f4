#include "kernels/own/check/answer.h"

#include "common/clock.h"
#include "common/lookup.h"
#include "common/text.h"
#include "kernels/own/family.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Outputs are kept on the host if the reference makes them more slowly than the slowest links
 * carry pageable memory, and while all of them together fit in this many bytes. */
#define KEEPING_BYTES_A_SECOND 2e9
#define MOST_KEPT_BYTES ((size_t)1 << 30)

/* An element is dwarfed if, measured by its own size, it is off by this many tolerances or by half:
 * it can pass only because others are far larger. */
#define DWARFED_TOLERANCES 10

enum { SHORT_OUTPUT_BYTES = 256 };

static size_t kept_bytes;

static void plan_outputs(const struct arena *arena, const struct kernel_case *the_case,
                         struct answer *answer) {
    for (enum operand i = 0; arena->family->buffers[i].name; i++) {
        const struct buffer_declaration *buffer = &arena->family->declared->buffers[i];
        size_t bytes = (arena->operands.regions[i].bytes + 7) / 8 * 8;
        if ((buffer->role == ROLE_OUT || buffer->role == ROLE_INOUT) && bytes > 0) {
            double terms = own_family_terms(the_case, i, 1);
            answer->outputs[answer->output_count++] =
                (struct output){.name = buffer->name,
                                .is_real = element_is_real(buffer->type),
                                .saved = {i, answer->saved_bytes, .any_order = buffer->any_order},
                                .terms = terms,
                                .tolerance = own_family_tolerance(the_case, i, terms),
                                .order_error = NAN,
                                .heaviest_term = NAN};
            answer->saved_bytes += bytes;
        }
    }
    for (size_t i = 0; i < answer->output_count; i++) {
        answer->outputs[i].saved.sums_offset = answer->saved_bytes;
    }
}

static struct answer *answer_for(const struct arena *arena, const struct kernel_case *the_case) {
    static struct lookup ids;
    static struct answer **answers;
    static size_t count;
    struct buffer id = {0};
    buffer_printf(&id, "%s", arena->family->name);
    for (size_t i = 0; arena->family->sizes[i]; i++) {
        buffer_printf(&id, " %" PRId64, the_case->values[i]);
    }
    size_t index = lookup_add(&ids, id.data, count);
    if (!answers || index == count) {
        index = count;
        answers = array_grow(answers, count++, sizeof(void *));
        answers[index] = allocate(1, sizeof **answers);
        answers[index]->number = (int64_t)count;
        answers[index]->reference.id = text_duplicate(id.data);
        plan_outputs(arena, the_case, answers[index]);
    }
    buffer_free(&id);
    return answers[index];
}

struct inspection inspection_of(struct arena *arena, struct subject *subject, struct error *error) {
    const struct kernel_case *the_case = &subject->the_case;
    return (struct inspection){arena, subject, the_case, answer_for(arena, the_case), error};
}

bool answer_fill(const struct inspection *self, const struct inputs *inputs, bool second_poison) {
    return inputs_fill(self->arena, self->the_case, self->answer->number, inputs, second_poison,
                       self->error);
}

static bool run_reference(const struct inspection *self, const struct inputs *inputs) {
    return reference_run(&self->answer->reference, self->arena, self->subject, inputs->kind,
                         self->error);
}

bool answer_run(const struct inspection *self, const struct inputs *inputs, bool second_poison) {
    return answer_fill(self, inputs, second_poison) && run_reference(self, inputs);
}

static struct region all_saved(const struct inspection *self) {
    return (struct region){self->arena->slots[SLOT_REFERENCE].buffer, 0, self->answer->saved_bytes};
}

/* Judging the outputs against themselves gives their size, and finds NaN. */
static bool save_outputs(const struct inspection *self, struct expected *expected,
                         struct stray_nan *nan) {
    for (size_t i = 0; i < self->answer->output_count && !nan->output; i++) {
        const struct output *output = &self->answer->outputs[i];
        struct region from = self->arena->operands.regions[output->saved.operand];
        struct region to = saved_region(self->arena, &output->saved);
        to.bytes = from.bytes = (from.bytes + 3) / 4 * 4;
        struct judgement judgement;
        if (!device_copy(to, from, self->error) ||
            !judge_output(self->arena, &output->saved, (struct limits){0}, &judgement,
                          self->error)) {
            return false;
        }
        expected->mean_squares[i] = judgement.mean_square;
        *nan = (struct stray_nan){judgement.bad >= 0 ? output : NULL, judgement.bad};
    }
    return true;
}

bool answer_save(const struct inspection *self) {
    struct expected expected = {0};
    struct stray_nan nan = {0};
    arena_holds(self->arena, SLOT_REFERENCE, (int64_t[5]){0});
    return save_outputs(self, &expected, &nan);
}

bool answer_read(const struct inspection *self, const struct output *output, int64_t index,
                 double *value) {
    enum operand operand = output->saved.operand;
    struct element element;
    bool ok = element_read(elements_type(self->arena, operand),
                           self->arena->operands.regions[operand], index, &element, self->error);
    *value = element.value;
    return ok;
}

void answer_forget(const struct answer *answer, struct expected *expected) {
    kept_bytes -= expected->copy ? answer->saved_bytes : 0;
    free(expected->copy);
    expected->copy = NULL;
}

static bool keep_if_slow(const struct inspection *self, struct expected *expected, double seconds) {
    size_t bytes = self->answer->saved_bytes;
    if ((double)bytes > KEEPING_BYTES_A_SECOND * seconds || kept_bytes + bytes > MOST_KEPT_BYTES) {
        return true;
    }
    kept_bytes += bytes;
    expected->copy = allocate(bytes, 1);
    if (!device_download(expected->copy, all_saved(self), self->error) ||
        !device_finish(self->error)) {
        answer_forget(self->answer, expected);
        return false;
    }
    return true;
}

bool answer_expect(const struct inspection *self, const struct inputs *inputs,
                   struct expected *expected, struct stray_nan *nan) {
    int64_t holds[5] = {-self->answer->number, inputs->key, inputs->kind};
    arena_holds(self->arena, SLOT_REFERENCE, holds);
    *nan = (struct stray_nan){0};
    if (expected->copy && expected->key == inputs->key) {
        return device_upload(all_saved(self), expected->copy, self->error) &&
               device_finish(self->error);
    }
    answer_forget(self->answer, expected);
    expected->key = inputs->key;
    if (!answer_fill(self, inputs, false) || !device_finish(self->error)) {
        return false;
    }
    double start = clock_seconds();
    bool ok = run_reference(self, inputs);
    double seconds = clock_seconds() - start;
    return ok && save_outputs(self, expected, nan) &&
           (nan->output || keep_if_slow(self, expected, seconds));
}

bool answer_expect_once(const struct inspection *self, const struct inputs *inputs,
                        bool *gives_nan) {
    struct expected once = {0};
    struct stray_nan nan;
    bool ok = answer_expect(self, inputs, &once, &nan);
    answer_forget(self->answer, &once);
    *gives_nan = nan.output;
    return ok;
}

bool answer_is_saved(const struct inspection *self) {
    int64_t holds[5] = {-self->answer->number, self->answer->key, INPUTS_OWN};
    return memcmp(self->arena->slots[SLOT_REFERENCE].holds, holds, sizeof holds) == 0;
}

bool answer_is_short(const struct inspection *self, const struct output *output) {
    return (output->is_real || output->tolerance > 0) &&
           self->arena->operands.regions[output->saved.operand].bytes < SHORT_OUTPUT_BYTES;
}

struct limits answer_limits(const struct output *output) {
    return (struct limits){.tolerance = output->tolerance,
                           .scale = sqrt(output->mean_square),
                           .far = fmin(DWARFED_TOLERANCES * output->tolerance, 0.5)};
}

struct limits answer_open_limits(const struct output *output) {
    return (struct limits){.tolerance = INFINITY, .scale = sqrt(output->mean_square)};
}

bool answer_is_poison(const struct inspection *self, const struct output *output, int64_t key,
                      bool second_poison, int64_t index, uint64_t bits) {
    enum operand operand = output->saved.operand;
    const struct family_buffer *buffer = &self->arena->family->buffers[operand];
    struct drawing poison = inputs_drawing(self->the_case, key, operand, second_poison);
    return buffer->role == ROLE_OUT && element_is_poison(buffer->type, poison, index, bits);
}

static char *cause_of(struct limits limits, const struct judgement *judgement) {
    if (limits.tolerance == 0) {
        return text_duplicate("they must be equal");
    }
    double found = judgement->found.value, expected = judgement->expected.value;
    if (!isfinite(found) || !isfinite(expected)) {
        return text_duplicate("no tolerance covers that");
    }
    double size = fmax(fabs(expected), limits.is_symmetric ? fabs(found) : 0);
    return text_format(
        "off by %.2g, and %s %.2g", fabs(found - expected) / fmax(size, limits.scale),
        limits.is_symmetric ? "such inputs allow" : "the tolerance is", limits.tolerance);
}

bool answer_refuse(const struct inspection *self, const struct output *output, int64_t key,
                   struct limits limits, const struct judgement *judgement) {
    char *cause = answer_is_poison(self, output, key, false, judgement->bad, judgement->found.bits)
                      ? text_duplicate(STILL_POISON)
                      : cause_of(limits, judgement);
    (void)wrong_output(self->error, "%s[%" PRId64 "]%s: expected %s, found %s: %s", output->name,
                       judgement->bad, output->saved.any_order ? ", once sorted" : "",
                       judgement->expected.text, judgement->found.text, cause);
    free(cause);
    return false;
}
