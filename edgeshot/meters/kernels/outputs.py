"""What each of a meter's networks is shown, and what its outputs mean."""

# The layers of each, in one table. A chip with no dial leaves the last network out.
DIGIT_LAYERS, CHANGE_LAYERS, DIAL_LAYERS, ALL_LAYERS = 0, 7, 13, 20
CELL_ROWS, CELL_COLUMNS = 32, 20  # a place of the row, or the gap between two
PATCH_SIDE = 32  # a dial; or a part with its surroundings, now and in the first photo

# The outcomes, of which one is true. A drum may stand anywhere between two digits, and so may a
# pointer. So the first are positions, from 0.0 to 9.9. A display's digit is a drum at rest.
STEPS = 10
POSITIONS = 10 * STEPS
BLANK, MINUS, JUNK, OUTCOMES = range(POSITIONS, POSITIONS + 4)
# Logits that stand alone: a gap has a lit point; a place is of seven segments; a part is hidden.
HAS_POINT, HAS_SEGMENTS = OUTCOMES, OUTCOMES + 1
IS_HIDDEN = 0
# How the cut should change to fit, which only marking uses. For a digit: a shift right and down in
# cells, and the logarithms of a stretch across and down. For a dial: the logarithms of a zoom, of
# a stretch across, and of one along the falling diagonal.
FIT = OUTCOMES + 2
OUTPUTS = 112

LOGIT_STEPS = 8  # an output that is this much higher has twice the odds
FIT_STEPS = 128  # an output of the fit that stands for 1

# A part's surroundings, over its own cut, Q16.
AROUND_CELL_WIDTH, AROUND_CELL_HEIGHT, AROUND_DIAL = 157_286, 98_304, 85_197  # 2.4, 1.5 and 1.3
