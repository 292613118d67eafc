"""Writes crops of scikit-image's photographs to FOLDER/calibration and FOLDER/test. No photograph is in both."""

import sys
from pathlib import Path

import skimage.data
from PIL import Image

PHOTOGRAPHS = {
    "calibration": ("astronaut.png", "coffee.png", "camera.png", "grass.png", "ihc.png", "motorcycle_left.png"),
    "test": ("chelsea.png", "rocket.jpg", "coins.png", "brick.png", "hubble_deep_field.jpg", "clock_motion.png"),
}
CROPS = ((0, 0, 1), (0, 0, 0.7), (0.3, 0, 0.7), (0, 0.3, 0.7), (0.3, 0.3, 0.7), (0.25, 0.25, 0.5))
"""The left, the top and the size, as shares of the photograph."""


def write_photographs(folder: Path) -> None:
    for part, names in PHOTOGRAPHS.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        for name in names:
            image = Image.open(Path(skimage.data.data_dir, name)).convert("RGB")
            for number, (left, top, size) in enumerate(CROPS):
                box = (left * image.width, top * image.height, (left + size) * image.width, (top + size) * image.height)
                image.crop(box).save(folder / part / f"{Path(name).stem}_{number}.png", compress_level=1)


if __name__ == "__main__":
    write_photographs(Path(sys.argv[1]))
