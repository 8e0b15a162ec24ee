"""The arena of a model of states, things or defects on a microcontroller, and what it costs."""

from __future__ import annotations

from collections import Counter
from math import ceil
from typing import NamedTuple

import numpy as np

from edgeshot.errors import BudgetError
from edgeshot.images.cells.job import CellsJob
from edgeshot.images.cells.state import Area, Learnt, Work
from edgeshot.images.cells.tables import Shapes, bytes_of
from edgeshot.images.chip.layout import Watch
from edgeshot.images.job import DEFECTS, JOBS, MOST_STATES, STATES, THINGS
from edgeshot.kernels.layout import dtype_of, field
from edgeshot.model import boards
from edgeshot.model.chip import LOAN_BYTES, QQVGA, ROW_PIXELS, Shell
from firmware_sim import Board

FRAME_SIZE = QQVGA
FRAME_BYTES = 2 * FRAME_SIZE[0] * FRAME_SIZE[1]  # as RGB565
STACK_BYTES, CODE_BYTES = 1536, 32 * 1024
FINEST_LEVEL = 4  # of a search for things, which has the pixels of FRAME_SIZE
FEWEST_STATES = 6  # that a chip has room for; one with many rows has room for more
# Pictures that it has room to be taught, unless the board has too little RAM, and the fewest.
DEFAULT_CAPACITY, LEAST_CAPACITY = {STATES: 16, THINGS: 8, DEFECTS: 5}, 3
FEWEST_HELD = {STATES: 1, THINGS: 1, DEFECTS: 3}  # examples of each class
# Instructions on a Cortex-M4, from `benchmarks.chip_jobs`: to shrink a frame of FRAME_SIZE; to
# describe it; and for each row. The other cores take these times as many.
PRICES = {
    STATES: (1_030_000, 390_000, 1_700),
    THINGS: (1_320_000, 16_000_000, 3_800_000),
    DEFECTS: (1_350_000, 1_750_000, 2_100_000),
}
# How often a picture passes through PSRAM's cache: twice as it is written, and then at each read.
PICTURE_SWEEPS = {STATES: 3, THINGS: 12, DEFECTS: 3}
# With PSRAM, it is flash that limits the examples. This fits half of each example's partition.
PSRAM_SLOT_BYTES = 384 * 1024
ROW_BLOB_BYTES = 64  # that are allowed for each row's label in a blob, and for its head
LEAST_SHRINKING = 0.25  # the smallest crop costs this share of what shrinking a whole frame does
CORE_FACTORS = {"Cortex-M0+": 1.75, "Cortex-M4": 1.0, "RV32IMC": 1.27}


def most_classes(job: str, rows: int) -> int:
    """It follows from the rows alone, since a blob records only those."""
    return {STATES: min(max(rows // 4, FEWEST_STATES), MOST_STATES, rows - 1), THINGS: rows}.get(
        job, 1
    )


class Hot:
    """What is read over and over, and so belongs in the chip's own RAM."""

    work: Work = field(Work, doc="The kernels'.")
    sums: np.ndarray = field("<u4", 3, "WIDEST_PICTURE", doc="Towards one row of each plane.")
    colours: np.ndarray = field("u1", 3, "ROW_PIXELS", doc="The row that has come, by plane.")


class Arena(Shell):
    """All the state there is. An application owns one, and leaves its fields to the library."""

    hot: Hot = field(Hot, doc="Unused if other memory has been lent for it.")
    loan: np.ndarray = field("u1", "LOAN_BYTES", doc="Where that memory is.")
    learnt: Learnt = field(Learnt, doc="The model.", for_learning=True)
    watch: Watch = field(Watch, doc="The events.")
    needed: np.ndarray = field("<i4", "CAPACITY", doc="The score that each class's label needs.")
    rows: int = field("<i4", doc="Of `picture`.")
    columns: int = field("<i4", doc="The same.")
    empty_columns: int = field("<i4", doc="Of `empty`; 0 if there is none.", for_learning=True)
    found: Area = field(Area, doc="What goes with the last answer.")
    pointed: Area = field(Area, doc="Where the thing is that is being enrolled.", for_learning=True)
    scores: np.ndarray = field("<u2", "CAPACITY", doc="Each class's for the last frame, Q16.")
    picture: np.ndarray = field("u1", "FRAME_BYTES", doc="The last frame.")
    empty: np.ndarray = field("u1", "EMPTY_BYTES", doc="The empty scene.", for_learning=True)
    is_skipping: int = field("u1", doc="1 if the frame that is arriving is not wanted.")
    has_frame: int = field("u1", doc="1 if it has come whole.")


class Plan(NamedTuple):
    """All that decides what such a model costs on a chip."""

    job: str
    shapes: Shapes
    classes: int
    held: int  # the rows that it is exported with
    capacity: int  # further rows, which it may be taught
    recognise_only: bool = False
    has_psram: bool = False  # if so, its arena lies there
    slot_bytes: int | None = None  # the most flash that a blob may take

    @property
    def rows(self) -> int:
        """One that only recognises has a spare, which the kernels' scratch needs."""
        return self.held + (1 if self.recognise_only else self.capacity)

    def most_classes(self) -> int:
        return max(most_classes(self.job, self.rows), self.classes * self.recognise_only)

    def sizes(self) -> dict[str, int]:
        shapes, is_search = self.shapes, self.job == THINGS
        sizes = shapes.sizes(self.rows, (self.most_classes() + 1) * (self.job == STATES))
        frame_bytes = sizes["SAMPLED_BYTES"] if is_search else bytes_of(shapes.side**2)
        return sizes | {
            "WIDEST_PICTURE": sizes["WIDEST"] if is_search else shapes.side,
            "FRAME_BYTES": frame_bytes,
            "EMPTY_BYTES": frame_bytes * is_search,
            "ROW_PIXELS": ROW_PIXELS,
            "LOAN_BYTES": LOAN_BYTES * self.has_psram,
        }

    def _learnt_bytes(self) -> int:
        return dtype_of(Learnt, self.sizes(), learning=not self.recognise_only).itemsize

    def ram_usage(self) -> dict[str, int]:
        arena = dtype_of(Arena, self.sizes(), learning=not self.recognise_only).itemsize
        learnt = self._learnt_bytes() * (not self.recognise_only)
        usage = {"examples": learnt, "pictures and work": self.fast_bytes() or arena - learnt}
        if self.has_psram:  # the whole arena lies there, and its hot part again inside the chip
            usage["other cold state"] = arena - learnt
        return usage | {"stack": STACK_BYTES, "incoming frame": FRAME_BYTES}

    def fast_bytes(self) -> int:
        return dtype_of(Hot, self.sizes()).itemsize * self.has_psram

    def moved_bytes(self, area: float = 1) -> int:
        """To and from PSRAM, for a look at this share of a frame."""
        picture = PICTURE_SWEEPS[self.job] * self.sizes()["FRAME_BYTES"]
        return round(FRAME_BYTES * area) + picture + self.held * self.shapes.grid_values

    def flash_bytes(self) -> int:
        return CODE_BYTES + self._learnt_bytes()

    def steps(self) -> dict[str, int]:
        _, features, each = PRICES[self.job]
        return {"features": features, "score": each * self.held}

    def stages(self, board: Board, area: float = 1) -> Counter[str]:
        """The instructions of a look at this share of a frame."""
        factor = CORE_FACTORS[board.core.priced_as(CORE_FACTORS)]
        counts = {"shrink": max(area, LEAST_SHRINKING) * PRICES[self.job][0]} | self.steps()
        stages = Counter({stage: round(factor * count) for stage, count in counts.items()})
        return stages + Counter({boards.PSRAM: board.psram_waits(self.moved_bytes(area))})

    def fits(self, board: Board) -> bool:
        blob = (self._learnt_bytes() + ROW_BLOB_BYTES * self.rows) * (not self.recognise_only)
        flash = self.flash_bytes() + 2 * blob
        has_flash = flash <= (board.flash_bytes or flash) and blob <= (self.slot_bytes or blob)
        return has_flash and boards.fullness(self.ram_usage(), board) <= 1

    def laid_out_for(self, board: Board) -> Plan:
        if not board.psram_bytes:
            return self._replace(has_psram=False)
        return self._replace(has_psram=True, slot_bytes=self.slot_bytes or PSRAM_SLOT_BYTES)

    def with_room_on(self, board: Board, *, keeps_capacity: bool = False) -> Plan:
        """With less capacity, and then with fewer of its examples, until it fits or cannot."""
        plan = self.laid_out_for(board)
        fewest = min(FEWEST_HELD[self.job] * self.classes, self.held)
        while not (plan.fits(board) or keeps_capacity) and plan.capacity > max(
            LEAST_CAPACITY, plan.held
        ):
            plan = plan._replace(capacity=plan.capacity - 1)
        while not plan.fits(board) and plan.held > fewest:
            plan = plan._replace(held=plan.held - 1)
            if plan.capacity > max(LEAST_CAPACITY, plan.held) and not keeps_capacity:
                plan = plan._replace(capacity=plan.capacity - 1)
        while not (plan.fits(board) or keeps_capacity) and plan.capacity > LEAST_CAPACITY:
            plan = plan._replace(capacity=plan.capacity - 1)
        return plan

    def applied_to(self, job: CellsJob) -> CellsJob:
        return job.for_chip(self.held, FINEST_LEVEL)

    def require_fit(self, board: Board) -> None:
        if not self.fits(board):
            ram, flash = boards.ram_of(self.ram_usage(), board), self.flash_bytes()
            raise BudgetError(
                f"a model that looks for {JOBS[self.job]} does not fit {board.name}; it needs"
                f" {ceil(ram / 1024)}K of RAM and {ceil(flash / 1024)}K of flash"
                + ", or less with --recognise-only"
                * (not self.recognise_only)
            )


def plan_for(job: CellsJob) -> Plan:
    shapes = job.shapes_at(FINEST_LEVEL)
    return Plan(
        job.name, shapes, len(job.lessons.classes), len(job.rows), DEFAULT_CAPACITY[job.name]
    )
