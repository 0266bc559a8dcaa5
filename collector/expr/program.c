#include "expr/program.h"

#include <errno.h>

#include "expr/node.h"

int32_t program_constant(struct program *program, double value)
{
    const program_cell cell = value + (program_cell){0};
    return ARRAY_PUSH(program->cells, cell) ? (int32_t)program->cells.count - 1 : -ENOMEM;
}

static int32_t add_node(struct program *program, const struct node *node, const int32_t *cell_of)
{
    if (node->operation == OP_LOAD)
        return node->binding.operands[0];
    const int32_t cell = program_constant(program, value_number(node->binding.constant));
    if (cell < 0 || node->operation == OP_CONSTANT)
        return cell;
    struct program_step step = {node->operation, (uint32_t)cell, {0}};
    for (uint32_t i = 0; i < operation_arity(node->operation); i++)
        step.operands[i] = (uint32_t)cell_of[node->children[i]];
    return ARRAY_PUSH(program->steps, step) ? cell : -ENOMEM;
}

int32_t program_add(struct program *program, const struct expr *formula)
{
    int32_t cell_of[EXPR_NODES_MAX];
    for (uint32_t i = 0; i <= formula->root; i++) {
        cell_of[i] = add_node(program, &formula->nodes.items[i], cell_of);
        if (cell_of[i] < 0)
            return cell_of[i];
    }
    return cell_of[formula->root];
}

static double run_lane(const struct program_step *step, const program_cell *cells, size_t lane)
{
    const double a = cells[step->operands[0]][lane], b = cells[step->operands[1]][lane];
    if (step->operation == OP_MIN || step->operation == OP_MAX)
        return isunordered(a, b) ? NAN : (a < b) == (step->operation == OP_MIN) ? a : b;
    struct node nodes[4] = {[3] = {.operation = step->operation, .children = {0, 1, 2}}};
    for (size_t i = 0; i < COUNT_OF(step->operands); i++)
        nodes[i].binding.constant = value_real(cells[step->operands[i]][lane]);
    return value_number(expr_evaluate(&(struct expr){.nodes.items = nodes, .root = 3}, NULL));
}

void program_run(const struct program *program, size_t lanes)
{
    program_cell *cells = program->cells.items;
    const struct program_step *step = program->steps.items;
    for (size_t left = program->steps.count; left--; step++) {
        const program_cell *a = &cells[step->operands[0]], *b = &cells[step->operands[1]];
        program_cell *result = &cells[step->result];
        if (step->operation == OP_MULTIPLY) {
            *result = *a * *b;
        } else if (step->operation == OP_DIVIDE) {
            const program_cell quotient = *a / *b;
            *result = quotient + 0 * quotient; /* which turns an infinity into NaN */
        } else if (step->operation == OP_SUBTRACT) {
            *result = *a - *b;
        } else if (step->operation == OP_ADD) {
            *result = *a + *b;
        } else {
            for (size_t lane = 0; lane < lanes; lane++)
                (*result)[lane] = run_lane(step, cells, lane);
        }
    }
}

void program_free(struct program *program)
{
    free(program->steps.items);
    free(program->cells.items);
}
