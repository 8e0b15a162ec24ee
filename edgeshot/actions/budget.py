"""Sizing and pacing a model so that its worst second fits a board."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import asdict, replace
from functools import reduce
from math import ceil
from typing import Any, NamedTuple

from edgeshot.actions import arena, network, work
from edgeshot.actions.recipe import DEFAULT_CAPACITY, Recipe
from edgeshot.errors import BudgetError
from edgeshot.model import boards
from edgeshot.model.chip import SENSOR_SIZES
from edgeshot.sparse.state import GROUPS
from firmware_sim import Board

CODE_BYTES = 44 * 1024  # flash set aside for the runtime
NETWORK_CODE_BYTES = 16 * 1024
PLANNED_LOAD = 0.9  # the rest of the core is for the camera and the application
LARGEST_FRAME = 1920 * 1080

Cuts = list[dict[str, int]]

QQVGA, QVGA, VGA = (width * height for width, height in SENSOR_SIZES)
SMALLEST_FRAME = 9216  # room for only some rows of the camera's smallest

# What a budget gives up, least missed first.
FIRST_CUTS: Cuts = [
    {"frame_pixels": VGA},
    {"frame_pixels": QVGA},
    {"capacity": 30},
    {"training_patches": 200},
    {"probes": 3},
    {"passes": 0},
]
MOST_PRODUCTS = 120_000_000  # a second; the network's looks never take more
PRODUCTS_STEP = 1_000_000
NETWORK_CUTS: Cuts = [
    *FIRST_CUTS,
    {"movers": 3},  # with fewer, any twitch takes the track of a gesture that has paused
    {"windows": 2},
    {"products_per_second": 80_000_000},
    {"sample": 2048},  # with less, a quick gesture fills the sliding window
    {"matches_per_second": 2000, "patches_per_second": 2000},
    {"lookback": QQVGA},
    {"capacity": 20},
    {"products_per_second": 50_000_000},
    {"cells": 2700},
    {"matches_per_second": 1000, "patches_per_second": 1000},
    {"bins": 512},
    {"probes": 2},
    {"products_per_second": 35_000_000},
    {"reach": 4},
    {"capacity": 16},
    {"products_per_second": 25_000_000},
    {"windows": 1},
    {"cells": 1200, "frame_pixels": QQVGA},  # late, since a far mover's label is then often wrong
    {"products_per_second": 20_000_000},
    {"matches_per_second": 500},
    {"patches_per_second": 750},
    {"products_per_second": 16_000_000},
    {"probes": 1},
    {"capacity": 12},
    {"matches_per_second": 300},
    {"products_per_second": 12_000_000},
    {"window": 24},  # late, since examples that were taught with no budget have a finer one
    {"patches_per_second": 600},
    {"lookback": 128 * 96},  # last, since a far mover has few pixels already
    {"lookback": 112 * 84},
    {"window": 20},
    {"lookback": 96 * 72},
]
# When those are not enough, it gives up the network, and starts again with these.
MOVER_CUTS: Cuts = [
    *FIRST_CUTS,
    {"movers": 3},
    {"sample": 2048},
    {"movers": 2},
    {"capacity": 24},
    {"matches_per_second": 4000, "patches_per_second": 4000},
    {"cells": 2700, "window": 24},
    {"capacity": 16},
    {"matches_per_second": 2000, "patches_per_second": 2000},
    {"cells": 1200, "frame_pixels": QQVGA},
    {"movers": 1},
    {"probes": 2},
    {"sample": 1024, "bins": 512},
    {"matches_per_second": 1000, "patches_per_second": 1000},
    {"window": 20},
    {"capacity": 12},
    {"probes": 1},
]
# When even those are not enough, it gives up the movers, and starts again with these.
WHOLE_FRAME_CUTS: Cuts = [
    {"frame_pixels": VGA},
    {"frame_pixels": QVGA},
    {"capacity": 30},
    {"sample": 2048, "training_patches": 200},
    {"matches_per_second": 3000, "patches_per_second": 3000},
    {"probes": 3},
    {"frame_pixels": QQVGA},
    {"training_patches": 100},
    {"scales": 1},
    {"capacity": 20},
    {"matches_per_second": 2000, "patches_per_second": 2000},
    {"probes": 2},
    {"frame_pixels": SMALLEST_FRAME},
    {"capacity": 16},
    {"passes": 0},
    {"matches_per_second": 1300, "patches_per_second": 1300},
    {"probes": 1},
    {"bins": 384},
    {"capacity": 12},
    {"matches_per_second": 900, "patches_per_second": 900},
    {"cells": 600},
    {"patches_per_second": 600},
    {"matches_per_second": 600},
    {"cells": 500},
    {"capacity": 10, "sample": 1024},
    {"patches_per_second": 450},
    {"matches_per_second": 450},
    {"patches_per_second": 300},
    {"bins": 256},
    {"cells": 400},
    {"matches_per_second": 300},
    {"reach": 4},
    {"bins": 128, "sample": 512},
    {"cells": 320},
    {"capacity": 4},
]


class Demands(NamedTuple):
    """A plan's shares of what it may have of a board. Any over 1 does not fit."""

    ram: float
    flash: float
    cpu: float


class Plan(NamedTuple):
    """All that decides what a model costs."""

    recipe: Recipe
    capacity: int
    recognise_only: bool = False

    def ledger(self, board: Board | None = None) -> dict[str, int]:
        recipe, has_psram = self.recipe, bool(board and board.psram_bytes)
        return arena.ram_ledger(
            recipe, self.capacity, recipe.frame_pixels, self.recognise_only, has_psram
        )

    def ram_bytes(self, board: Board | None = None) -> int:
        """Inside the chip."""
        return boards.ram_of(self.ledger(board), board)

    def arena_bytes(self) -> int:
        return arena.arena_dtype(self.recipe, self.capacity).itemsize

    def flash_bytes(self) -> int:
        """The code, and the model with its dictionary."""
        learnt = arena.arena_dtype(replace(self.recipe, passes=1), self.capacity)["learnt"]
        of_network = NETWORK_CODE_BYTES + network.size_bytes() if self.recipe.lookback else 0
        return CODE_BYTES + learnt.itemsize + of_network

    def instructions(self, board: Board) -> int:
        """The instructions of the worst possible second of video."""
        return max(work.price(counts, board).total() for counts in work.worst_seconds(*self))

    def demands(self, board: Board) -> Demands:
        return Demands(
            ram=boards.fullness(self.ledger(board), board),
            flash=self.flash_bytes() / board.flash_bytes if board.flash_bytes else 0.0,
            cpu=board.cpu_load(self.instructions(board)) / PLANNED_LOAD,
        )

    def fits(self, board: Board) -> bool:
        return max(self.demands(board)) <= 1

    def describe(self, board: Board | None) -> dict[str, Any]:
        facts: dict[str, Any] = {"movers": self.recipe.movers, "arena_bytes": self.arena_bytes()}
        facts["network"] = self.recipe.lookback > 0
        facts["could_follow_movers"] = not self.recipe.movers and _has_room_for_movers(board)
        if board:
            facts["ram_bytes"] = self.ram_bytes(board)
            facts["psram_bytes"] = boards.psram_of(self.ledger(board), board)
            facts["ram_limit_bytes"] = board.ram_bytes
            facts["worst_cpu_load"] = round(board.cpu_load(self.instructions(board)), 3)
            facts["cuts"] = cuts(self, Plan(Recipe(), DEFAULT_CAPACITY))
        return facts

    def cut(self, limits: dict[str, int], least_capacity: int) -> Plan:
        """This plan with none of its values over `limits`."""
        values = self.values()
        lowered = {name: limit for name, limit in limits.items() if limit < values[name]}
        capacity = max(lowered.pop("capacity", self.capacity), least_capacity)
        return Plan(replace(self.recipe, **lowered), capacity, self.recognise_only)

    def paced(self) -> Plan:
        """A microcontroller spreads a look over frames, or it would drop some while it looked."""
        rate = min(self.values()["products_per_second"], MOST_PRODUCTS)
        return self._replace(recipe=replace(self.recipe, products_per_second=rate, passes=0))

    def values(self) -> dict[str, int]:
        """Those that a budget may cut. One that has no limit is given as what that amounts to."""
        values = {**asdict(self.recipe), "capacity": self.capacity}
        limitless = {"probes": 2 * GROUPS, "frame_pixels": LARGEST_FRAME}
        if self.recipe.movers:
            limitless["windows"] = self.recipe.movers
        if self.recipe.lookback:
            limitless["products_per_second"] = MOST_PRODUCTS
        return values | {name: most for name, most in limitless.items() if not values[name]}


def fit(
    recipe: Recipe,
    capacity: int | None,
    board: Board,
    *,
    least: int = 0,
    recognise_only: bool = False,
) -> Plan:
    """The least cut plan that fits. A `capacity` that was asked for is never cut.

    Fitting a model that holds examples, `least` is the smallest capacity that will do.
    """
    recipe = replace(recipe, frame_pixels=recipe.frame_pixels or LARGEST_FRAME)
    plan = Plan(recipe, capacity or max(DEFAULT_CAPACITY, least), recognise_only)
    cut = plan
    if recipe.lookback:
        paced = plan.paced() if board.is_microcontroller else plan
        cut = _cut_down(paced, capacity or least, board, NETWORK_CUTS)
    if not (recipe.lookback and cut.fits(board)):
        plan = plan._replace(recipe=replace(recipe, lookback=0))
        cuts = MOVER_CUTS if recipe.movers else WHOLE_FRAME_CUTS
        cut = _cut_down(plan, capacity or least, board, cuts)
    if recipe.movers and not cut.fits(board):
        whole = recipe.without_movers()
        # Examples that it holds already have only one scale in the whole-frame view.
        plan = plan._replace(recipe=replace(whole, scales=1) if least else whole)
        cut = _cut_down(plan, capacity or least, board, WHOLE_FRAME_CUTS)
    require_fit(cut, board)
    if cut.recipe.products_per_second:
        cut = _with_quickest_looks(cut, plan, board)
    return cut if capacity else _with_most_room(cut, board)


def _cut_down(plan: Plan, least_capacity: int, board: Board, cuts: Cuts) -> Plan:
    """Make cuts until it fits, and then take back each that it can do without, the last first."""

    def after(chosen: Cuts) -> Plan:
        return reduce(lambda so_far, limits: so_far.cut(limits, least_capacity), chosen, plan)

    count = bisect_left(range(len(cuts)), True, key=lambda end: after(cuts[:end]).fits(board))
    chosen = cuts[:count]
    for index in reversed(range(count)):
        if after(without := chosen[:index] + chosen[index + 1 :]).fits(board):
            chosen = without
    return after(chosen)


def _with_quickest_looks(plan: Plan, uncut: Plan, board: Board) -> Plan:
    """Spend on the network the time that the last cut left over, since events then come sooner."""
    most = uncut.paced().recipe.products_per_second
    rates = range(plan.recipe.products_per_second, most + 1, PRODUCTS_STEP)
    plans = [plan._replace(recipe=replace(plan.recipe, products_per_second=n)) for n in rates]
    return _last_that_fits(plans, board)


def _last_that_fits(plans: list[Plan], board: Board) -> Plan:
    """The first does."""
    return plans[bisect_left(plans, True, key=lambda each: not each.fits(board)) - 1]


def _with_most_room(plan: Plan, board: Board) -> Plan:
    """Spend on capacity what the last cut left over."""
    capacities = range(plan.capacity, max(plan.capacity, DEFAULT_CAPACITY) + 1)
    return _last_that_fits([plan._replace(capacity=each) for each in capacities], board)


def _has_room_for_movers(board: Board | None) -> bool:
    plan = Plan(Recipe(frame_pixels=LARGEST_FRAME, lookback=0), DEFAULT_CAPACITY)
    return board is None or _cut_down(plan, 0, board, MOVER_CUTS).fits(board)


def require_fit(plan: Plan, board: Board) -> None:
    if not plan.fits(board):
        raise BudgetError(_shortfall(plan, board))


def cuts(plan: Plan, uncut: Plan) -> dict[str, dict[str, int]]:
    """What a plan has less of than another."""
    before = uncut.values()
    if uncut.recipe.movers and not plan.recipe.movers:
        whole = uncut._replace(recipe=uncut.recipe.without_movers())
        before = whole.values() | {"movers": uncut.recipe.movers, "lookback": uncut.recipe.lookback}
    rows = ((name, before[name], value) for name, value in plan.values().items())
    return {name: {"from": old, "to": new} for name, old, new in rows if new < old}


def _shortfall(plan: Plan, board: Board) -> str:
    """A message that names the smallest budget that `plan` fits."""
    demands = plan.demands(board)
    mhz = ceil(demands.cpu * board.mhz)
    flash = f", {ceil(plan.flash_bytes() / 1024)}K of flash" if demands.flash > 1 else ""
    return (
        f"{plan.capacity} examples do not fit {board.ram_bytes / 1024:g}K at {board.mhz:g} MHz;"
        f" the smallest budget that would do is {ceil(plan.ram_bytes(board) / 1024)}K of RAM{flash}"
        f" and {mhz} MHz on a {board.core.name}"
    )
