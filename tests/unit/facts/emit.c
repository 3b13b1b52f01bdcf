#include "tests/unit/facts/fixture.h"

static rw_dim batch, past, sequence;
static rw_value *cache, *ids;
static char made[1024];
static rw_text made_text;

static rw_value *make(void *context, const char *op, rw_value *const *operands,
                      size_t operand_count, const rw_attribute *attributes,
                      size_t attribute_count) {
    (void)context;
    rw_node *node = node_of(op, operands, operand_count);
    node->attributes =
        rw_arena_copy(&model->arena, attributes, attribute_count, sizeof *attributes);
    node->attribute_count = (uint32_t)attribute_count;
    rw_node *twin = rw_node_merge(node);
    if (twin == node) {
        rw_text_format(&made_text, "%s ", op);
        rw_facts_infer(node, false);
    }
    return twin->outputs[0];
}

static rw_value *emit(const rw_dim *list, size_t count, bool scalar) {
    made_text = rw_text_over(made, sizeof made);
    return rw_dims_emit(&(rw_emitter){model->graph, NULL, make}, list, count, scalar);
}

#define EMIT(...) emit((rw_dim[]){__VA_ARGS__}, RW_COUNT(((rw_dim[]){__VA_ARGS__})), false)

static void set_up(void) {
    open_model();
    batch = size_named("batch", 2);
    past = size_named("past", 0);
    sequence = size_named("sequence", 3);
    cache = INPUT(batch, rw_dim_of(4), past, rw_dim_of(16));
    ids = INPUT(batch, sequence);
}

// What an element of an emitted value is at run time.
static int64_t run(const rw_value *value, int64_t index) {
    if (value->constant)
        return rw_element_int(RW_I64, value->constant->data, (size_t)index);
    const rw_node *node = value->producer;
    const rw_value *first = rw_operand(node, 0), *second = rw_operand(node, 1);
    switch (node->op->code) {
    case RW_OP_Shape:
        return evaluate(first->facts.shape->dims[index + rw_attribute_int(node, "start", 0)]);
    case RW_OP_Gather: return run(first, run(second, index));
    case RW_OP_Squeeze: return run(first, 0);
    case RW_OP_Where: return run(run(first, 0) ? second : rw_operand(node, 2), 0);
    case RW_OP_Concat:
        for (size_t i = 1; index >= rw_content_count(&first->facts); first = rw_operand(node, i++))
            index -= rw_content_count(&first->facts);
        return run(first, index);
    default: break;
    }
    int64_t a = run(first, 0), b = run(second, 0);
    switch (node->op->code) {
    case RW_OP_Add: return a + b;
    case RW_OP_Sub: return a - b;
    case RW_OP_Mul: return a * b;
    case RW_OP_Div: return a / b;
    case RW_OP_Mod: return (a % b + b) % b;
    case RW_OP_Min: return a < b ? a : b;
    case RW_OP_Max: return a > b ? a : b;
    case RW_OP_Less: return a < b;
    case RW_OP_Greater: return a > b;
    default: ck_assert_int_eq(node->op->code, RW_OP_Equal); return a == b;
    }
}

START_TEST(makes_few_nodes) {
    ck_assert_ptr_nonnull(EMIT(rw_dim_of(1), rw_dim_of(-1))->constant);
    ck_assert_ptr_eq(rw_operand(EMIT(batch, sequence)->producer, 0), ids);
    ck_assert_str_eq(made, "Shape ");
    ck_assert_ptr_eq(rw_operand(EMIT(rw_dim_of(4), past, rw_dim_of(16))->producer, 0), cache);
    ck_assert_str_eq(made, "Shape ");
    rw_value *heads = EMIT(batch, sequence, rw_dim_of(-1), rw_dim_of(16));
    ck_assert_str_eq(made, "Concat ");
    ck_assert_uint_eq(heads->producer->input_count, 2);
    ck_assert_ptr_eq(EMIT(batch, sequence, rw_dim_of(-1), rw_dim_of(16)), heads);
    emit((rw_dim[]){rw_dim_add(dims, past, sequence)}, 1, true);
    ck_assert_str_eq(made, "Shape Shape Add Squeeze ");
}
END_TEST

START_TEST(gathers_at_old_opsets) {
    model->opset = 11;
    ck_assert_int_eq(rw_facts_rank(&emit(&past, 1, true)->facts), 0);
    ck_assert_str_eq(made, "Shape Gather ");
}
END_TEST

START_TEST(reads_an_input_that_is_proved_equal) {
    rw_dim total = size_named("total", 3), length = rw_dim_add(dims, past, sequence);
    rw_value *mask = INPUT(batch, total);
    rw_learn_equal(dims, total, length);
    ck_assert_ptr_eq(rw_operand(EMIT(batch, length)->producer, 0), mask);
}
END_TEST

START_TEST(reads_an_unknown_from_the_earliest_value_that_is_left) {
    rw_node *first = node_of("NonZero", &ids, 1), *second = node_of("Abs", first->outputs, 1);
    rw_facts_infer(first, true);
    rw_facts_infer(second, true);
    rw_dim count = second->outputs[0]->facts.shape->dims[1];
    ck_assert_ptr_eq(rw_operand(EMIT(count)->producer, 0), first->outputs[0]);
    rw_node_remove(first, NULL, NULL);
    ck_assert_ptr_eq(rw_operand(EMIT(count)->producer, 0), second->outputs[0]);
    rw_node_remove(second, NULL, NULL);
    ck_assert_ptr_null(EMIT(batch, count));
    ck_assert_str_eq(made, "");
}
END_TEST

static void check_emitted(const rw_dim *list, size_t count, bool scalar) {
    rw_value *value = emit(list, count, scalar);
    bool right = rw_facts_rank(&value->facts) == !scalar && value->facts.content_count == count &&
                 emit(value->facts.contents, count, scalar) == value;
    for (size_t i = 0; right && i < count; i++)
        right = run(value, (int64_t)i) == evaluate(list[i]);
    if (!right)
        ck_abort_msg("a list that starts with %s was emitted wrongly", printed(list[0]));
}

START_TEST(is_right_and_a_fixed_point) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        close_model();
        set_up();
        seed_random(seed);
        model->opset = random_between(11, 18);
        rw_dim pool[16] = {batch, past, sequence, rw_dim_of(4), rw_dim_of(1), rw_dim_of(-3)};
        for (int i = 0; i < 3; i++)
            bind_symbol(pool[i], random_between(0, 5));
        int64_t number = 0;
        for (int count = 6; count < (int)RW_COUNT(pool);) {
            rw_dim a = pool[random_between(0, count - 1)], b = pool[random_between(0, count - 1)];
            count += random_operation(a, b, &pool[count], &number);
        }
        for (size_t i = 0; i + 4 <= RW_COUNT(pool); i++) {
            check_emitted(pool + i + 3, 1, true);
            check_emitted(pool + i, (size_t)random_between(0, 4), false);
        }
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("emit");
    tcase_add_checked_fixture(tests, set_up, close_model);
    tcase_add_test(tests, makes_few_nodes);
    tcase_add_test(tests, gathers_at_old_opsets);
    tcase_add_test(tests, reads_an_input_that_is_proved_equal);
    tcase_add_test(tests, reads_an_unknown_from_the_earliest_value_that_is_left);
    tcase_add_test(tests, is_right_and_a_fixed_point);
    Suite *suite = suite_create("emit");
    suite_add_tcase(suite, tests);
    return suite;
}
