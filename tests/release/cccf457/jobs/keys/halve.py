import numpy as np


def halve(y, places, x):
    y[...] = x / 2
    places[...] = np.arange(x.size)
