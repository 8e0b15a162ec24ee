"""Run MediaPipe Pose over videos, for `benchmarks.pose`. It runs in MediaPipe's own environment.

Each line of input is a path. Each line of output is JSON: the processor seconds, and for each
frame the landmarks' x and y in pixels, or null.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import cv2
import mediapipe

FPS = 10


def landmarks_in(path: str) -> dict[str, Any]:
    video, frames = cv2.VideoCapture(path), []
    while (frame := video.read()[1]) is not None:
        frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    height, width = frames[0].shape[:2]
    with mediapipe.solutions.pose.Pose() as pose:
        pose.process(frames[0])  # it starts up, and finds the person, off the clock
        began = time.process_time()
        found = [pose.process(each) for each in frames[:: round(video.get(cv2.CAP_PROP_FPS) / FPS)]]
        seconds = time.process_time() - began
    poses = (each.pose_landmarks for each in found)
    points = [each and [(at.x * width, at.y * height) for at in each.landmark] for each in poses]
    return {"seconds": seconds, "points": points}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(landmarks_in(line.rstrip("\n"))), flush=True)
