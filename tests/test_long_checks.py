"""Seeded samples of the scripts in tools/."""

from edgeshot.synthetic.marks import draw
from tests.support import need_program
from tools import faults, fuzz_models, kills, xtensa


def test_a_kill_leaves_the_old_model_or_the_new(tmp_path):
    outcomes = kills.kill_each(1, tmp_path)
    assert outcomes["old"] + outcomes["new"] == outcomes.total() == 9


def test_each_write_of_a_save_may_find_the_disk_full(tmp_path):
    need_program("strace")
    change = next(kills.changes(tmp_path.resolve()))
    assert set(faults.verdicts(change, ["error=ENOSPC"])) == {"saved", "refused"}


def test_a_changed_file_with_a_new_checksum_is_refused_or_works(tmp_path):
    assert 0 < sum(fuzz_models.try_one(seed, tmp_path) for seed in range(400)) < 400


def test_xtensa_gives_the_same_scores_as_its_stand_in(picture_model):
    for program in ("xtensa-lx106-elf-gcc", "qemu-xtensa-static"):
        need_program(program)
    label, instructions, stand_in = xtensa.compared(picture_model, draw("tick", 1))
    assert label == "tick"
    assert 1 < instructions / stand_in < 2
