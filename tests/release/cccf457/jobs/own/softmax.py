"""The softmax of each row of a matrix, for softmax.toml."""

import torch
import triton
import triton.language as tl


def with_torch(x):
    return torch.softmax(x, 1)


@triton.jit
def softmax_of_row(y, x, columns, WIDTH: tl.constexpr):
    """A program holds its whole row in registers, so it reads and writes each element once."""
    start = tl.program_id(0).to(tl.int64) * columns
    places = tl.arange(0, WIDTH)
    values = tl.load(x + start + places, mask=places < columns, other=-float("inf"))
    weights = tl.exp(values - tl.max(values, 0))
    tl.store(y + start + places, weights / tl.sum(weights, 0), mask=places < columns)


def with_triton(y, x, rows, columns, WARPS):
    softmax_of_row[(rows,)](y, x, columns, triton.next_power_of_2(columns), num_warps=WARPS)
