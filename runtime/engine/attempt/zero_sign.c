// Whether the sign of a zero can reach an operator that makes more of it than another zero.
#include "runtime/engine/attempt/evaluate.h"

enum { MAX_FOLLOWED_USES = 256 };

typedef enum effect { FORGETS, PASSES_ON, TELLS_APART } effect;

static bool other_is_number(const rw_use *use, double *number) {
    return use->user->input_count == 2 &&
           rw_datum_real(rw_tensor_datum(rw_operand(use->user, use == use->user->inputs)), number);
}

static effect effect_of(const rw_use *use) {
    const rw_node *user = use->user;
    const rw_value *result = rw_result(user, 0);
    bool is_first = use == user->inputs;
    double other = 0;
    switch (user->op->code) {
    case RW_OP_SINK: return user->graph->owner ? TELLS_APART : FORGETS;
    case RW_OP_Div: return is_first ? PASSES_ON : TELLS_APART;
    case RW_OP_Pow:
        return !is_first || (other_is_number(use, &other) && other >= 0) ? PASSES_ON : TELLS_APART;
    case RW_OP_Add:
    case RW_OP_Sub: return other_is_number(use, &other) && other != 0 ? FORGETS : PASSES_ON;
    case RW_OP_Cast:
    case RW_OP_CastLike:
        return result && result->facts.type && result->facts.type != RW_STRING ? PASSES_ON
                                                                               : TELLS_APART;
    case RW_OP_BitCast:
    case RW_OP_Reciprocal:
    case RW_OP_If:
    case RW_OP_Loop:
    case RW_OP_Scan:
    case RW_OP_SequenceMap:
    case RW_OP_UNKNOWN: return TELLS_APART;
    case RW_OP_Abs:
    case RW_OP_Cos:
    case RW_OP_Exp:
    case RW_OP_LogSoftmax:
    case RW_OP_Sigmoid:
    case RW_OP_Softmax:
    // The sign of a sum of products that is zero is up to the kernel.
    case RW_OP_Conv:
    case RW_OP_ConvTranspose:
    case RW_OP_Gemm:
    case RW_OP_MatMul: return FORGETS;
    default: return PASSES_ON;
    }
}

static bool may_be_negative_zero(const rw_value *value) {
    return value && value->facts.type != RW_BOOL && !rw_type_is_integer(value->facts.type);
}

bool rw_zero_sign_matters(rw_model *model, const rw_value *value) {
    RW_VECTOR(const rw_value *) pending = {0};
    RW_PUSH(&model->scratch, &pending, value);
    uint32_t visit = ++model->visit;
    for (size_t followed = 0; pending.count;) {
        value = pending.items[--pending.count];
        if (!may_be_negative_zero(value))
            continue;
        if (value->pinned)
            return true;
        RW_EACH_USE(use, value) {
            effect found = effect_of(use);
            if (found == TELLS_APART || ++followed > MAX_FOLLOWED_USES)
                return true;
            if (found == FORGETS || use->user->visit == visit)
                continue;
            use->user->visit = visit;
            for (size_t i = 0; i < use->user->output_count; i++)
                RW_PUSH(&model->scratch, &pending, use->user->outputs[i]);
        }
    }
    return false;
}
