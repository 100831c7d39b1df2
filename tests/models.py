"""Models that are no MLP, as a user would write them."""

import functools
import random

import numpy as np

import micrograd_digits as md


def values(n, seed):
    rng = random.Random(seed)
    return [md.Value(rng.uniform(-0.5, 0.5)) for _ in range(n)]


class Convolution(md.Module):
    """Shared 2×3 filters over a 4×3 image, then max pooling."""

    def __init__(self, filters=5):
        self.filters = [values(6, k) for k in range(filters)]
        self.head = md.Layer(filters, 2, nonlin=False, seed=0)

    def __call__(self, image):
        patches = [[*image[r], *image[r + 1]] for r in range(3)]
        maps = [[md.dot(patch, f).tanh() for patch in patches] for f in self.filters]
        return self.head([functools.reduce(md.maximum, found) for found in maps])


class Recurrent(md.Module):
    def __init__(self):
        self.cell = md.Layer(3 + 5, 5, activation="tanh", seed=0)
        self.start = values(5, 1)

    def __call__(self, image):
        h = self.start
        for row in image:
            h = self.cell([*row, *h])
        return h[:2]


class Tied(md.Module):
    """One matrix used forwards, transposed, and in a penalty."""

    def __init__(self):
        self.W = [values(12, k) for k in range(3)]

    def __call__(self, image):
        x = [pixel for row in image for pixel in row]
        code = [md.dot(w, x).sigmoid() for w in self.W]
        back = [md.dot(column, code) for column in zip(*self.W, strict=True)]
        return sum(back) + sum(w**2 for w in self.W[0]), back[0]


class Arrays(md.Module):
    def __init__(self):
        self.W = np.array(values(24, 0)).reshape(12, 2)

    def __call__(self, image):
        return 1 / (1 + np.exp(-np.tanh(np.ravel(image)) @ self.W))


class Micrograd(md.Module):
    def __init__(self):
        self.w = [values(12, k) for k in range(2)]

    def __call__(self, image):
        xs = [md.Value(pixel) for row in image for pixel in row]
        return [sum(w * x for w, x in zip(ws, xs, strict=True)).relu() for ws in self.w]


MODELS = [Convolution, Recurrent, Tied, Arrays, Micrograd]
