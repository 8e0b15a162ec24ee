"""A board that lends bytes and counts instructions."""

from firmware_sim.boards import BOARDS, Board, Core, custom_board
from firmware_sim.machine import LoadCounter, OutOfRamError, Ram

__all__ = ["BOARDS", "Board", "Core", "LoadCounter", "OutOfRamError", "Ram", "custom_board"]
