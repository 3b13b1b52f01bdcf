// What tests/python/test_facts.py cannot see: identity, refinement and invalid nodes.
#include "tests/unit/facts/fixture.h"

static rw_value *apply(const char *op, rw_value *a, rw_value *b, bool original) {
    rw_node *node = node_of(op, (rw_value *[]){a, b}, b ? 2 : 1);
    rw_facts_infer(node, original);
    return node->outputs[0];
}

static rw_truth same_shape(const rw_value *a, const rw_value *b) {
    return rw_shape_equal(dims, a->facts.shape, b->facts.shape);
}

START_TEST(an_unknown_rank_has_an_identity) {
    rw_value *x = input_of(RW_F32, -1, NULL), *scalar = input_of(RW_F32, 0, NULL);
    rw_value *clipped = apply("Min", scalar, apply("Max", x, scalar, true), true);
    ck_assert_int_eq(same_shape(apply("Mul", x, apply("Relu", clipped, NULL, true), true), x),
                     RW_TRUE);
    ck_assert_int_eq(same_shape(apply("Add", x, INPUT(rw_dim_of(1)), true), x), RW_UNPROVED);
    ck_assert_int_eq(same_shape(input_of(RW_F32, -1, NULL), x), RW_UNPROVED);
}
END_TEST

START_TEST(only_original_nodes_prove) {
    rw_dim rows = size_named("rows", 0), columns = size_named("columns", 0);
    rw_value *x = INPUT(rows, columns);
    apply("MatMul", x, x, false);
    ck_assert_int_eq(rw_dim_equal(dims, rows, columns), RW_UNPROVED);
    apply("MatMul", x, x, true);
    ck_assert_int_eq(rw_dim_equal(dims, rows, columns), RW_TRUE);
}
END_TEST

START_TEST(a_replacement_and_its_users_share_what_is_known) {
    rw_value *x = INPUT(size_named("n", 0)), *vague = apply("Unique", x, NULL, true);
    rw_value *user = apply("Relu", vague, NULL, true), *vaguer = apply("Unique", user, NULL, false);
    ck_assert(!rw_facts_inherit(vaguer, vague));
    ck_assert_int_eq(same_shape(vaguer, vague), RW_TRUE);
    ck_assert(rw_facts_inherit(x, vague));
    rw_value_replace(vague, x);
    ck_assert(rw_facts_infer(user->producer, false));
    ck_assert_int_eq(same_shape(user, x), RW_TRUE);
}
END_TEST

START_TEST(a_subgraph_teaches_nothing_to_an_outer_value) {
    rw_value *x = INPUT(size_named("n", 0));
    rw_value *inner = rw_value_new(rw_graph_new(model, node_of("If", NULL, 0), 0));
    inner->facts = INPUT(rw_dim_of(6))->facts;
    rw_facts_inherit(x, inner);
    ck_assert_str_eq(printed(x->facts.shape->dims[0]), "n");
}
END_TEST

// ---- Random nodes, nearly all of them invalid

static int64_t random_integer(void) {
    static const int64_t extremes[] = {INT64_MIN, -INT64_MAX, INT64_MAX, INT32_MAX, 1LL << 61, 33};
    return random_between(0, 7) ? random_between(-2, 4)
                                : extremes[random_between(0, RW_COUNT(extremes) - 1)];
}

static int64_t *random_integers(int64_t count) {
    int64_t *items = RW_ARRAY(&model->arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        items[i] = random_integer();
    return items;
}

static rw_value *random_operand(rw_dim symbol) {
    int64_t count = random_between(0, 20) ? random_between(0, 4) : RW_MAX_RANK;
    if (random_between(0, 2) == 0) {
        void *data = NULL;
        rw_tensor *tensor = rw_tensor_new(&model->arena, RW_I64, count != 1, &count, &data);
        tensor->data = random_integers(count);
        return rw_constant(model, tensor);
    }
    rw_dim sizes[RW_MAX_RANK];
    for (int64_t i = 0; i < count; i++)
        sizes[i] = random_between(0, 3) ? rw_dim_of(random_integer() & INT64_MAX) : symbol;
    return input_of(RW_I64, random_between(0, 9) ? (int)count : -1, sizes);
}

static rw_attribute random_attribute(void) {
    static const char *const names[] = {
        "allowzero",      "auto_pad",     "axes",
        "axis",           "batch_dims",   "blocksize",
        "ceil_mode",      "dilations",    "end",
        "equation",       "fmod",         "group",
        "keepdims",       "kernel_shape", "kv_num_heads",
        "num_heads",      "num_outputs",  "num_scan_inputs",
        "output_padding", "output_shape", "pads",
        "perm",           "shape",        "split",
        "start",          "strides",      "to",
        "transA",         "transBatchB",  "value",
    };
    static const char *const strings[] = {"SAME_UPPER", "ij,jk->ik", "...a,...->...", "a...b",
                                          ",->."};
    rw_attribute attribute = {.name = names[random_between(0, RW_COUNT(names) - 1)]};
    switch (random_between(0, 4)) {
    case 0:
        attribute.kind = RW_ATTRIBUTE_STRING;
        attribute.string = strings[random_between(0, RW_COUNT(strings) - 1)];
        break;
    case 1:
    case 2: attribute.integer = random_integer(); break;
    default:
        attribute.kind = RW_ATTRIBUTE_INTS;
        attribute.count = (uint32_t)random_between(0, 4);
        attribute.integers = random_integers(attribute.count);
    }
    return attribute;
}

static rw_node *random_node(rw_opcode code, rw_value *earlier, rw_dim symbol) {
    rw_op *op = RW_NEW(&model->arena, rw_op);
    op->code = code;
    size_t input_count = (size_t)random_between(0, 5);
    rw_node *node = rw_node_new(model->graph, op, input_count, (size_t)random_between(0, 4));
    for (size_t i = 0; i < node->input_count; i++)
        rw_node_set_input(node, i, random_between(0, 5) ? random_operand(symbol) : earlier);
    for (size_t i = 0; i < node->output_count; i++)
        rw_node_set_output(node, i, random_between(0, 9) ? rw_value_new(model->graph) : NULL);
    node->attribute_count = (uint32_t)random_between(0, 16);
    node->attributes = RW_ARRAY(&model->arena, rw_attribute, node->attribute_count);
    for (size_t i = 0; i < node->attribute_count; i++)
        node->attributes[i] = random_attribute();
    return node;
}

static bool is_well_formed(const rw_facts *facts) {
    return facts->shape && facts->shape->rank <= RW_MAX_RANK &&
           (!facts->contents || rw_content_count(facts) == (int)facts->content_count);
}

START_TEST(any_node_gets_facts_that_settle) {
    for (uint64_t seed = 0; seed < 300; seed++) {
        close_model();
        open_model();
        seed_random(seed);
        rw_value *earlier = NULL;
        for (rw_opcode code = 0; code < RW_OPCODE_COUNT; code++) {
            rw_dim symbol = rw_symbol(dims, RW_ATOM_INPUT, NULL, RW_AT_LEAST(0), false);
            rw_node *node = random_node(code, earlier, symbol);
            rw_facts_infer(node, true);
            rw_facts_infer(node, false); // with what the first time proved
            earlier = rw_result(node, 0);
            if (rw_facts_infer(node, false) || (earlier && !is_well_formed(&earlier->facts)))
                ck_abort_msg("operator %d, seed %d", (int)code, (int)seed);
        }
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("infer");
    tcase_add_checked_fixture(tests, open_model, close_model);
    tcase_add_test(tests, an_unknown_rank_has_an_identity);
    tcase_add_test(tests, only_original_nodes_prove);
    tcase_add_test(tests, a_replacement_and_its_users_share_what_is_known);
    tcase_add_test(tests, a_subgraph_teaches_nothing_to_an_outer_value);
    tcase_add_test(tests, any_node_gets_facts_that_settle);
    Suite *suite = suite_create("infer");
    suite_add_tcase(suite, tests);
    return suite;
}
