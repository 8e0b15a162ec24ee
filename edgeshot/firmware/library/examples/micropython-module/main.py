"""edgeshot on an OpenMV Cam. It prints what it recognises, and a button on P0 teaches it.

Run it from an SD card, since the camera's own file system is too small for what it is taught.
"""

# ruff: noqa: PTH123  (MicroPython has no pathlib)
import time

import sensor
from machine import Pin

import edgeshot

MODES = {96: sensor.QQVGA, 160: sensor.QQVGA, 320: sensor.QVGA, 640: sensor.VGA}
FORMAT = edgeshot.RGB565 if edgeshot.PICTURES else edgeshot.GREY  # only pictures gain from colour


def slot(name):
    open(name, "ab").close()  # makes it, if need be
    return open(name, "r+b")


sensor.reset()
sensor.set_pixformat(sensor.RGB565 if edgeshot.PICTURES else sensor.GRAYSCALE)
sensor.set_framesize(MODES[edgeshot.FRAME_WIDTH])
button = Pin("P0", Pin.IN, Pin.PULL_UP)
model = edgeshot.Recognizer(slot("edgeshot-a.bin"), slot("edgeshot-b.bin"))

while True:
    shot = sensor.snapshot()
    down = edgeshot.NO_BUTTON if button.value() else edgeshot.TEACH
    news = model.push(shot.bytearray(), shot.width(), shot.height(), FORMAT, time.ticks_ms(), down)
    if news:
        print(news)
