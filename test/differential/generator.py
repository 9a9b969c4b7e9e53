"""Makes the kernel that a seed stands for, with the results that it must give."""

import math
import random
from typing import Any, NamedTuple

from cooperation import Barrier
from draw_cooperation import Cooperation
from kernel import Kernel, Shape
from reference import interpret
from scope import Level, Scope

# How likely a kernel is to have each feature. One with all of them would never be vectorised.
FEATURES = {
    "branch": 0.65, "switch": 0.2, "loop": 0.35, "strided loop": 0.3, "break": 0.4, "return": 0.25,
    "call": 0.2, "division": 0.5, "float": 0.3, "intrinsic": 0.15, "wide shift": 0.12, "saturation": 0.12,
    "struct": 0.25, "local array": 0.15, "atomic": 0.1, "barrier": 0.35, "block vote": 0.12,
    "shared atomic": 0.08, "warp": 0.25, "two sites": 0.12, "partial mask": 0.15, "lockstep": 0.12,
    "spin": 0.08,
}  # fmt: skip
# Seeds from DENSE_SEEDS on use these instead. They nest barriers and warp functions in much control flow.
DENSE_SEEDS = 1_000_000
DENSE_FEATURES = {
    "branch": 0.9, "switch": 0.3, "loop": 0.7, "strided loop": 0.5, "break": 0.9, "return": 0.4, "call": 0.3,
    "division": 0.1, "struct": 0.1, "local array": 0.15, "barrier": 0.5, "block vote": 0.4, "warp": 0.5,
    "two sites": 0.35, "partial mask": 0.45, "lockstep": 0.3, "spin": 0.2,
}  # fmt: skip
BLOCKS = [
    (32, 1, 1), (64, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1), (1, 1, 1), (7, 1, 1), (33, 1, 1),
    (48, 1, 1), (70, 1, 1), (100, 1, 1), (161, 1, 1), (16, 4, 1), (32, 3, 1), (19, 5, 1), (67, 2, 1),
    (1, 40, 1), (8, 4, 2), (5, 3, 3), (17, 2, 3), (35, 1, 2), (2, 3, 11),
]  # fmt: skip
GRIDS = [
    (1, 1, 1),
    (2, 1, 1),
    (2, 1, 1),
    (3, 1, 1),
    (5, 1, 1),
    (1, 2, 1),
    (2, 2, 1),
    (1, 1, 3),
    (2, 1, 2),
    (3, 2, 2),
]
MOST_THREADS = 280  # In a grid. The reference's time grows with them.


class Sample(NamedTuple):
    seed: int
    kernel: Kernel
    expected: dict[str, Any]


def draw(seed: int) -> Kernel:
    source, dense = random.Random(seed), seed >= DENSE_SEEDS
    block: Shape = source.choice(BLOCKS)
    grid = source.choice([grid for grid in GRIDS if math.prod(grid + block) <= MOST_THREADS])
    chances = DENSE_FEATURES if dense else FEATURES
    features = {feature for feature, chance in chances.items() if source.random() < chance}
    drawing = Cooperation(source, features, grid, block)
    drawing.budget += 6 * dense
    scope = Scope(jumps={"return": Level.THREAD})
    body = [statement for _ in range(source.randrange(3)) for statement in drawing.declare(scope)]
    variables = [known.value for known in scope.readable]
    body += drawing.body(scope, drawing.budget) + [drawing.mix(variable) for variable in variables]
    first = [*drawing.first, Barrier()] if drawing.first else []
    body = drawing.opening() + first + body + drawing.closing(scope)
    used = (drawing.used - {""}) | (features & {"division", "float", "intrinsic", "struct"})
    return Kernel(f"k{seed}", grid, block, body, drawing.structs, used)


def generate(seed: int) -> Sample:
    kernel = draw(seed)
    return Sample(seed, kernel, interpret(kernel))
