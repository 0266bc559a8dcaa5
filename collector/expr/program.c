#include "expr/program.h"

#include <errno.h>

#include "expr/node.h"

int32_t program_constant(struct program *program, double value)
{
    return ARRAY_PUSH(program->cells, value) ? (int32_t)program->cells.count - 1 : -ENOMEM;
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

NO_INLINE static double run_rare(const struct program_step *step, const double *cells)
{
    struct node nodes[4] = {[3] = {.operation = step->operation, .children = {0, 1, 2}}};
    for (size_t i = 0; i < COUNT_OF(step->operands); i++)
        nodes[i].binding.constant = value_real(cells[step->operands[i]]);
    return value_number(expr_evaluate(&(struct expr){.nodes.items = nodes, .root = 3}, NULL));
}

void program_run(const struct program *program)
{
    double *cells = program->cells.items;
    const struct program_step *step = program->steps.items;
    for (size_t left = program->steps.count; left--; step++) {
        const double a = cells[step->operands[0]], b = cells[step->operands[1]];
        double result;
        if (step->operation == OP_MULTIPLY)
            result = a * b;
        else if (step->operation == OP_DIVIDE)
            result = b != 0 ? a / b : NAN;
        else if (step->operation == OP_SUBTRACT)
            result = a - b;
        else if (step->operation == OP_ADD)
            result = a + b;
        else if (step->operation == OP_MAX)
            result = isunordered(a, b) ? NAN : MAX(a, b);
        else if (step->operation == OP_MIN)
            result = isunordered(a, b) ? NAN : MIN(a, b);
        else
            result = run_rare(step, cells);
        cells[step->result] = result;
    }
}

void program_free(struct program *program)
{
    free(program->steps.items);
    free(program->cells.items);
}
