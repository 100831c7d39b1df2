"""Two classic networks and their data.

The digit images are from Y. Wakui and S. Wakui, The Mathematics of Deep Learning, chapter 4.
"""

import json
from pathlib import Path
from typing import Any

from .nn import MLP


def _read(name: str) -> Any:
    return json.loads((Path(__file__).parent / "data" / "networks.json").read_bytes())[name]


def _pixels(image: str) -> list[float]:
    return [float(pixel) for pixel in image.replace("/", "")]


class Digits:
    """64 images of 0 and 1, each 4 rows of 3 pixels, for a 12-3-2 sigmoid network."""

    def __init__(self) -> None:
        self._data = data = _read("digits")
        self.labels = [int(digit) for digit, images in data["images"].items() for _ in images]
        self.X = [_pixels(image) for images in data["images"].values() for image in images]
        self.Y = [[float(t) for t in data["targets"][str(digit)]] for digit in self.labels]
        self.test_images = [_pixels(image) for image in data["test_images"]]
        self.lr: float = data["learning_rate"]
        self.epochs: int = data["epochs"]

    def model(self, seed: int | None = 0) -> MLP:
        """An untrained network, with all 47 parameters drawn from N(0, 1)."""
        return MLP(12, [3, 2], activation="sigmoid", output="sigmoid", init="normal", seed=seed)

    def published(self) -> MLP:
        """The network with the published, trained weights."""
        return MLP.from_weights(**self._data["published"], activation="sigmoid", output="sigmoid")

    @staticmethod
    def answer(outputs: list[float]) -> int:
        """The digit whose output is the larger."""
        return outputs.index(max(outputs))

    def correct(self, model: MLP) -> int:
        """How many of the 64 images `model` gets right."""
        answers = [self.answer(model.predict(x)) for x in self.X]
        return sum(answer == label for answer, label in zip(answers, self.labels, strict=True))


class SingleNeuron:
    """Four rows of three inputs, whose target is the first input, for one sigmoid neuron."""

    def __init__(self) -> None:
        self._data = data = _read("neuron")
        self.X = [[float(x) for x in row] for row in data["inputs"]]
        self.Y = [float(t) for t in data["targets"]]
        self.lr: float = data["learning_rate"]
        self.epochs: int = data["steps"]

    def model(self, seed: int | None = None) -> MLP:
        """The neuron at its given start or, with a seed, at a random one. It has no bias."""
        if seed is None:
            return MLP.from_weights([[self._data["start"]]], output="sigmoid")
        return MLP(3, [1], output="sigmoid", bias=False, seed=seed)

    def published(self) -> MLP:
        """The neuron with the published, trained weights."""
        return MLP.from_weights([[self._data["published"]]], output="sigmoid")


def digits() -> Digits:
    """The digit network's data: `.X`, `.Y`, `.test_images`, `.model(seed)` and `.published()`."""
    return Digits()


def neuron() -> SingleNeuron:
    """The single neuron's data: `.X`, `.Y`, `.model()` and `.published()`."""
    return SingleNeuron()
