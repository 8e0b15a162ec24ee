"""Sizing and pacing a model so that its worst second fits a board."""

from __future__ import annotations

from dataclasses import asdict, replace
from math import ceil
from typing import Any, NamedTuple

from edgeshot.actions import arena, work
from edgeshot.actions.recipe import DEFAULT_CAPACITY, WHOLE_FRAME, Recipe
from edgeshot.errors import BudgetError
from edgeshot.sparse.state import GROUPS
from firmware_sim import Board

CODE_BYTES = 32 * 1024  # flash set aside for the runtime
PLANNED_LOAD = 0.9  # the rest of the core is for the camera and the application
LARGEST_FRAME = 1920 * 1080

Cuts = list[dict[str, int]]

# What a budget gives up, least missed first. A cut is made only if it saves what is short.
MOVER_CUTS: Cuts = [
    {"frame_pixels": 640 * 480},
    {"frame_pixels": 320 * 240},
    {"capacity": 30},
    {"training_patches": 200},
    {"probes": 8},
    {"movers": 3},
    {"sample": 2048},
    {"movers": 2},
    {"capacity": 24},
    {"matches_per_second": 4000, "patches_per_second": 4000},
    {"probes": 4},
    {"cells": 2700, "frame_pixels": 240 * 180, "window": 24},
    {"capacity": 16},
    {"movers": 1},
]
# When even those are not enough, it gives up the movers, and starts again with these.
WHOLE_FRAME_CUTS: Cuts = [
    {"frame_pixels": 640 * 480},
    {"frame_pixels": 320 * 240},
    {"capacity": 30},
    {"sample": 2048, "training_patches": 200},
    {"matches_per_second": 3000, "patches_per_second": 3000},
    {"frame_pixels": 192 * 144},
    {"probes": 8},
    {"scales": 1},
    {"training_patches": 100},
    {"capacity": 20},
    {"probes": 4},
    {"matches_per_second": 2000, "patches_per_second": 2000},
    {"bins": 384},
    {"capacity": 12},
    {"matches_per_second": 1300, "patches_per_second": 1500},
    {"probes": 2},
    {"reach": 4},
    {"frame_pixels": 160 * 120},
    {"training_patches": 50, "bins": 256},
    {"matches_per_second": 900, "patches_per_second": 1000},
    {"probes": 1},
    {"frame_pixels": 96 * 72},
    {"capacity": 10, "sample": 1024},
    {"matches_per_second": 600, "patches_per_second": 600},
    {"cells": 500},
    {"matches_per_second": 300, "patches_per_second": 300},
    {"bins": 128, "sample": 512},
    {"cells": 320, "frame_pixels": 64 * 48},
    {"atoms": 512},
    {"atoms": 256},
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

    def ram_bytes(self) -> int:
        return sum(arena.ram_ledger(*self, self.recipe.frame_pixels).values())

    def arena_bytes(self) -> int:
        return arena.arena_dtype(*self).itemsize

    def flash_bytes(self) -> int:
        return CODE_BYTES + arena.arena_dtype(*self)["learnt"].itemsize

    def instructions(self, board: Board) -> int:
        """The instructions of the worst possible second of video."""
        return work.price(work.worst_second(*self), board.core).total()

    def demands(self, board: Board) -> Demands:
        return Demands(
            ram=self.ram_bytes() / board.ram_bytes,
            flash=self.flash_bytes() / board.flash_bytes if board.flash_bytes else 0.0,
            cpu=board.cpu_load(self.instructions(board)) / PLANNED_LOAD,
        )

    def fits(self, board: Board) -> bool:
        return max(self.demands(board)) <= 1

    def describe(self, board: Board | None) -> dict[str, Any]:
        facts: dict[str, Any] = {"movers": self.recipe.movers, "arena_bytes": self.arena_bytes()}
        facts["could_follow_movers"] = not self.recipe.movers and _has_room_for_movers(board)
        if board:
            facts["board"] = board.name
            facts["ram_bytes"] = self.ram_bytes()
            facts["ram_limit_bytes"] = board.ram_bytes
            facts["worst_cpu_load"] = round(board.cpu_load(self.instructions(board)), 3)
            facts["cuts"] = cuts(self)
        return facts

    def cut(self, limits: dict[str, int]) -> Plan:
        """This plan with none of its values over `limits`. A value of 0 stands for no limit."""
        values = {**asdict(self.recipe), "capacity": self.capacity}
        values |= {name: min(values[name] or limit, limit) for name, limit in limits.items()}
        capacity = values.pop("capacity")
        return Plan(Recipe(**values), capacity)


def fit(recipe: Recipe, capacity: int | None, board: Board) -> Plan:
    """The least cut plan that fits. A `capacity` that was asked for is never cut."""
    recipe = replace(recipe, frame_pixels=recipe.frame_pixels or LARGEST_FRAME)
    if recipe.movers:
        plan, _ = _cut_down(recipe, capacity, board, MOVER_CUTS)
        if plan.fits(board):
            return plan if capacity else _with_most_room(plan, board)
        recipe = recipe.without_movers()
    plan, smallest = _cut_down(recipe, capacity, board, WHOLE_FRAME_CUTS)
    if not plan.fits(board):
        raise BudgetError(_shortfall(smallest, board))
    return plan if capacity else _with_most_room(plan, board)


def _cut_down(recipe: Recipe, capacity: int | None, board: Board, cuts: Cuts) -> tuple[Plan, Plan]:
    """The plan after the cuts that help on this board, and after all of them."""
    plan = smallest = Plan(recipe, capacity or DEFAULT_CAPACITY)
    for limits in cuts:
        if capacity:
            limits = {name: limit for name, limit in limits.items() if name != "capacity"}
        smallest = smallest.cut(limits)
        shares = zip(plan.demands(board), plan.cut(limits).demands(board), strict=True)
        if any(before > max(after, 1) for before, after in shares):
            plan = plan.cut(limits)
    return plan, smallest


def _with_most_room(plan: Plan, board: Board) -> Plan:
    """Spend on capacity what the last cut left over."""
    while plan.capacity < DEFAULT_CAPACITY:
        larger = Plan(plan.recipe, plan.capacity + 1)
        if not larger.fits(board):
            break
        plan = larger
    return plan


def _has_room_for_movers(board: Board | None) -> bool:
    recipe = Recipe(frame_pixels=LARGEST_FRAME)
    return board is None or _cut_down(recipe, None, board, MOVER_CUTS)[0].fits(board)


def require_fit(plan: Plan, board: Board) -> None:
    if not plan.fits(board):
        raise BudgetError(_shortfall(plan, board))


def cuts(plan: Plan) -> dict[str, dict[str, int]]:
    """What a plan has less of than the default."""
    uncut = replace(Recipe() if plan.recipe.movers else WHOLE_FRAME, frame_pixels=LARGEST_FRAME)
    values = {**asdict(plan.recipe), "capacity": plan.capacity}
    defaults = {**asdict(uncut), "capacity": DEFAULT_CAPACITY, "movers": Recipe().movers}
    # No probes means a full search, which is as much as probing every group both ways.
    defaults["probes"], values["probes"] = 2 * GROUPS, values["probes"] or 2 * GROUPS
    return {
        name: {"from": defaults[name], "to": value}
        for name, value in values.items()
        if value < defaults[name]
    }


def _shortfall(plan: Plan, board: Board) -> str:
    """A message that names the smallest budget that `plan` fits."""
    demands = plan.demands(board)
    mhz = ceil(demands.cpu * board.mhz)
    flash = f", {ceil(plan.flash_bytes() / 1024)}K of flash" if demands.flash > 1 else ""
    return (
        f"{plan.capacity} examples do not fit {board.ram_bytes / 1024:g}K at {board.mhz:g} MHz;"
        f" the smallest budget that would do is {ceil(plan.ram_bytes() / 1024)}K of RAM{flash}"
        f" and {mhz} MHz on a {board.core.name}"
    )
