"""
Digits as distributions of ink
==============================

Each image of a 3 is a histogram on an 8 × 8 grid. We predict it from its slant. Under
optimal transport the strokes move, where a pixelwise fit fades them in and out.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from skfrechet import GlobalFrechet, MetricTarget
from skfrechet.spaces import OptimalTransport

digits = load_digits()
ink = digits.data[digits.target == 3]
ink /= ink.sum(axis=1, keepdims=True)
pixels = np.indices((8, 8)).reshape(2, -1).T
slant = np.array([[-np.cov(pixels.T, aweights=image)[0, 1]] for image in ink])

y = MetricTarget(ink, OptimalTransport(support=pixels))
new = np.linspace(-2, 2, 7)[:, None]
predictions = {
    "Transport": GlobalFrechet().fit(slant, y).predict(new).data,
    "Pixelwise": GlobalFrechet().fit(slant, ink).predict(new),
}

# %%
# Transport keeps the ink non-negative, even beyond the observed slants.
# Red is negative.

figure, axes = plt.subplots(2, len(new), figsize=(9, 3), layout="constrained")
for row, (name, images) in zip(axes, predictions.items()):
    row[0].set_ylabel(name)
    for ax, image, value in zip(row, images, new[:, 0]):
        shown = ax.imshow(image.reshape(8, 8), cmap="RdGy", vmin=-0.07, vmax=0.07)
        ax.set(xticks=[], yticks=[], title=f"{value:.1f}")
figure.suptitle("Slant")
figure.colorbar(shown, ax=axes, label="Share of the ink")
plt.show()
