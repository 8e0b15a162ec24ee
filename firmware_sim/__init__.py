"""A board that lends bytes and counts instructions."""

from firmware_sim.boards import BOARDS, Board, Core, custom_board
from firmware_sim.machine import Meter, OutOfRamError, Ram

__all__ = ["BOARDS", "Board", "Core", "Meter", "OutOfRamError", "Ram", "custom_board"]
