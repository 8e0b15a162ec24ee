import numpy as np
import pytest

import edgeshot
from edgeshot.actions.paper import PaperLearner
from edgeshot.actions.recipe import PaperRecipe
from tests.reference import sparse
from tests.support import MOVES, figure


def fed(learner, clip):
    learner.begin(training=True)
    for time_ms, frame in clip.timed_frames():
        learner.push(frame, time_ms)
    return learner


@pytest.fixture
def learner():
    return PaperLearner(PaperRecipe(), capacity=4, seed=0)


def test_it_keeps_the_405_strongest_patches_over_the_threshold(learner):
    for move, full in (("run", True), ("swipe", False)):
        differences = np.diff(figure(move).frames[:, :, :176].astype(int), axis=0).clip(-127, 127)
        energies = (differences.reshape(-1, 18, 8, 22, 8) ** 2).sum(axis=(2, 4)).ravel()
        expected = np.sort(energies[energies >= 6400])[-405:]
        kept = fed(learner, figure(move))._patches.astype(int)
        assert np.array_equal(np.sort((kept**2).sum(axis=1)), expected)
        assert (len(kept) == 405) == full


def test_earlier_examples_are_recoded_from_their_reconstructions(learner):
    fed(learner, figure("walk")).learn(0)
    old_atoms, rebuilt = learner.dictionary(), learner._rebuild(learner._codes(0))
    fed(learner, figure("run")).learn(1)
    assert (learner.dictionary() != old_atoms).any()
    assert np.array_equal(
        learner._codes(0)["atom"], sparse.search(learner.dictionary(), rebuilt)[0]
    )


def test_a_score_is_the_intersection_times_the_gaussian(learner):
    def shares(codes):
        sums = np.bincount(codes["atom"], np.abs(codes["coefficient"]), 1024)
        return sums / sums.sum()

    fed(learner, figure("walk")).learn(0)
    stored, clip = learner._codes(0), learner._code(fed(learner, figure("swipe"))._patches)
    gaussian = np.exp(-0.5 * ((len(stored) - len(clip)) / 400) ** 2)
    assert gaussian < 0.99
    expected = np.minimum(shares(stored), shares(clip)).sum() * gaussian
    assert learner.answer().scores[0] == pytest.approx(expected, abs=0.005)


def test_a_model_is_saved_and_lends_its_dictionary(tmp_path):
    model = edgeshot.ActionRecognizer(recipe="paper")
    for move in MOVES:
        model.enroll(move, figure(move))
    model.forget("wave")
    model.save(tmp_path / "m")
    loaded = edgeshot.load(tmp_path / "m")
    assert loaded.predict(figure("bend")) == model.predict(figure("bend"))
    assert loaded.predict(figure("bend")).best == "bend"
    borrower = edgeshot.ActionRecognizer(recipe="paper", borrow=loaded)
    assert np.array_equal(borrower.dictionary(), model.dictionary())
    assert borrower.labels == []
