// Operators on sequences of tokens: attention, embeddings and recurrent layers.
#include "runtime/facts/infer.h"

// The sizes of a query, key or value, whichever way it is laid out.
typedef struct heads {
    rw_dim batch, count, length, size;
} heads;

static heads split_hidden(rw_inference *in, size_t operand, rw_dim count, rw_dim hidden) {
    rw_dim batch = rw_size(in, operand, 0), length = rw_size(in, operand, 1);
    return (heads){batch, count, length, rw_dim_divide(in->dims, hidden, count)};
}

// [batch, length, count * size], [batch, count, length, size] or [batch, length, count, _, size].
static heads read_heads(rw_inference *in, size_t operand, const char *count_name) {
    if (rw_rank(in, operand) == 3)
        return split_hidden(in, operand, rw_attribute_dim(in, count_name), rw_size(in, operand, 2));
    rw_list sizes = rw_sizes(in, operand);
    if (sizes.count == 5)
        return (heads){sizes.at[0], sizes.at[2], sizes.at[1], sizes.at[4]};
    if (sizes.count != 4)
        sizes = rw_unknown_sizes(in, 4);
    return (heads){sizes.at[0], sizes.at[1], sizes.at[2], sizes.at[3]};
}

static rw_dim hidden_size(rw_inference *in, heads h) {
    return rw_dim_multiply(in->dims, h.count, h.size);
}

static const rw_shape *cache_shape(rw_inference *in, heads h, rw_dim length) {
    return RW_SHAPE(in, h.batch, h.count, length, h.size);
}

static rw_dim after_past(rw_inference *in, size_t past, rw_dim length) {
    return rw_operand(in->node, past) ? rw_dim_add(in->dims, rw_size(in, past, -2), length)
                                      : length;
}

static void attention(rw_inference *in) {
    heads q = read_heads(in, 0, "q_num_heads"), k = read_heads(in, 1, "kv_num_heads");
    heads v = read_heads(in, 2, "kv_num_heads");
    q.size = v.size;
    if (rw_rank(in, 0) == 3)
        in->y.shape = RW_SHAPE(in, q.batch, q.length, hidden_size(in, q));
    else if (rw_rank(in, 0) == 4)
        in->y.shape = cache_shape(in, q, q.length);
    rw_dim total = after_past(in, 4, k.length);
    rw_give(in, 1, in->x->type, cache_shape(in, k, total));
    rw_give(in, 2, rw_input(in, 2)->type, cache_shape(in, v, total));
    rw_give(in, 3, in->x->type, RW_SHAPE(in, q.batch, q.count, q.length, total));
}

static void multi_head_attention(rw_inference *in) {
    enum { KEY = 1, VALUE, PAST_KEY = 6, PAST_LENGTH = 8 };
    size_t key = rw_operand(in->node, KEY) ? KEY : 0,
           value = rw_operand(in->node, VALUE) ? VALUE : key;
    heads q = read_heads(in, 0, "num_heads"), k = read_heads(in, key, "num_heads");
    heads v = read_heads(in, value, "num_heads");
    rw_dim hidden = rw_rank(in, value) == 3 ? rw_size(in, value, 2) : hidden_size(in, v);
    in->y.shape = RW_SHAPE(in, q.batch, q.length, hidden);
    // ONNX Runtime's kernels differ on a shared buffer, and on a past beside keys that have heads.
    bool plain = !rw_operand(in->node, PAST_LENGTH) &&
                 (rw_rank(in, key) == 3 || !rw_operand(in->node, PAST_KEY));
    rw_dim total = plain ? after_past(in, PAST_KEY, k.length) : rw_unknown_size(in);
    rw_give(in, 1, in->x->type, cache_shape(in, k, total));
    rw_give(in, 2, in->x->type, cache_shape(in, v, total));
    rw_give(in, 3, in->x->type, RW_SHAPE(in, q.batch, q.count, q.length, total));
}

// It is an i32, so a length that is computed from sizes arrives through a Cast.
static rw_dim total_length(rw_inference *in, size_t operand) {
    const rw_value *value = rw_operand(in->node, operand);
    if (value && value->producer && value->producer->op->code == RW_OP_Cast)
        value = rw_operand(value->producer, 0);
    rw_list elements = rw_elements_of(in, value);
    return elements.count == 1 ? elements.at[0] : rw_unknown_size(in);
}

static void group_query_attention(rw_inference *in) {
    enum { KEY = 1, PAST_KEY = 3, PAST_VALUE, TOTAL_LENGTH = 6 };
    rw_dim count = rw_attribute_dim(in, "num_heads"), groups = rw_attribute_dim(in, "kv_num_heads");
    bool packed = !rw_operand(in->node, KEY);
    rw_dim stored = packed ? rw_dim_add(in->dims, count, rw_times(in, groups, 2)) : count;
    heads q = split_hidden(in, 0, stored, rw_size(in, 0, 2));
    q.count = count;
    in->y.shape = RW_SHAPE(in, q.batch, q.length, packed ? hidden_size(in, q) : rw_size(in, 0, 2));

    // A past that is long enough is the buffer for the present.
    rw_dim total = total_length(in, TOTAL_LENGTH);
    bool has_past = rw_operand(in->node, PAST_KEY);
    rw_dim length = has_past ? rw_dim_max(in->dims, total, rw_size(in, PAST_KEY, 2)) : total;
    heads cached = {q.batch, groups, length, has_past ? rw_size(in, PAST_KEY, 3) : q.size};
    rw_give(in, 1, rw_input(in, has_past ? PAST_KEY : 0)->type, cache_shape(in, cached, length));
    rw_give(in, 2, rw_input(in, has_past ? PAST_VALUE : 0)->type, cache_shape(in, cached, length));
    rw_give(in, 3, in->x->type, RW_SHAPE(in, q.batch, q.count, q.length, total));
}

static void projected_attention(rw_inference *in) {
    enum { WEIGHTS = 1, PAST = 4 };
    rw_ints stated = rw_attribute_ints(in, "qkv_hidden_sizes");
    rw_dim hidden = stated.count == 3
                        ? rw_dim_of(stated.at[2])
                        : rw_dim_divide(in->dims, rw_size(in, WEIGHTS, 1), rw_dim_of(3));
    heads h = split_hidden(in, 0, rw_attribute_dim(in, "num_heads"), hidden);
    in->y.shape = RW_SHAPE(in, h.batch, h.length, hidden);
    bool shared = rw_attribute_int(in->node, "past_present_share_buffer", 0);
    rw_dim total = after_past(in, PAST, shared ? rw_dim_of(0) : h.length);
    rw_give(in, 1, in->x->type, RW_SHAPE(in, rw_dim_of(2), h.batch, h.count, total, h.size));
}

static void linear_attention(rw_inference *in) {
    enum { KEY = 1, VALUE, PAST_STATE };
    bool own_count = rw_attribute_int(in->node, "v_num_heads", 0) > 0;
    heads k = read_heads(in, KEY, "kv_num_heads");
    heads v = read_heads(in, VALUE, own_count ? "v_num_heads" : "kv_num_heads"), y = v;
    if (!own_count)
        y.count = rw_attribute_dim(in, "q_num_heads");
    in->y.shape = RW_SHAPE(in, y.batch, y.length, hidden_size(in, y));
    rw_type state = rw_input(in, rw_operand(in->node, PAST_STATE) ? PAST_STATE : 0)->type;
    rw_give(in, 1, state, cache_shape(in, v, k.size));
    rw_give(in, 2, state, RW_SHAPE(in, v.batch, v.length, v.count, k.size, v.size));
}

static void embed_layer_norm(rw_inference *in) {
    enum { WORDS = 2 };
    rw_dim batch = rw_size(in, 0, 0), length = rw_size(in, 0, 1);
    in->y.type = rw_input(in, WORDS)->type;
    in->y.shape = RW_SHAPE(in, batch, length, rw_size(in, WORDS, 1));
    rw_give(in, 1, RW_I32, RW_SHAPE(in, batch));
    rw_give(in, 2, in->y.type, in->y.shape);
}

static void recurrent(rw_inference *in) {
    bool batch_first = rw_attribute_int(in->node, "layout", 0);
    rw_dim length = rw_size(in, 0, batch_first), batch = rw_size(in, 0, !batch_first);
    rw_dim directions = rw_dim_of(rw_attribute_is(in, "direction", "bidirectional") ? 2 : 1);
    rw_dim hidden = rw_node_attribute(in->node, "hidden_size") ? rw_attribute_dim(in, "hidden_size")
                                                               : rw_size(in, 2, 2);
    in->y.shape = batch_first ? RW_SHAPE(in, batch, length, directions, hidden)
                              : RW_SHAPE(in, length, directions, batch, hidden);
    const rw_shape *state = batch_first ? RW_SHAPE(in, batch, directions, hidden)
                                        : RW_SHAPE(in, directions, batch, hidden);
    rw_give(in, 1, in->x->type, state);
    rw_give(in, 2, in->x->type, state);
}

// clang-format off
rw_inferrer *const rw_attention_operators[RW_OPCODE_COUNT] = {
    RW_INFER(Attention, attention), RW_INFER(MsMultiHeadAttention, multi_head_attention),
    RW_INFER(MsGroupQueryAttention, group_query_attention),
    RW_INFER(MsAttention, projected_attention), RW_INFER(LinearAttention, linear_attention),
    RW_INFER(MsEmbedLayerNormalization, embed_layer_norm), RW_INFER(GRU, recurrent),
    RW_INFER(LSTM, recurrent), RW_INFER(RNN, recurrent),
};
// clang-format on
