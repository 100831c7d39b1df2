"""Train a 64-32-10 network on real handwriting, and plot the images that it gets wrong.

The 1,797 images are the UCI "Optical Recognition of Handwritten Digits" (E. Alpaydin and
C. Kaynak, 1998, CC BY 4.0), as scikit-learn ships them. This needs the [dev] extra.
"""

import argparse
import time

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import micrograd_digits as md

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0, help="for the split, the weights and the order")
parser.add_argument("--jit", action="store_true", help="train in native code")
args = parser.parse_args()

pixels, labels = load_digits(return_X_y=True)
X, X_held, y, y_held = train_test_split(pixels / 16, labels, test_size=0.25, random_state=args.seed)

model = md.MLP(64, [32, 10], init="he", seed=args.seed)
start = time.perf_counter()
history = md.fit(
    model,
    X,
    y,
    loss=md.losses.cross_entropy,
    optimizer=md.Adam(model.parameters(), lr=0.01),
    epochs=20,
    batch_size=32,
    reduction="mean",
    seed=args.seed,
    jit=args.jit,
)
print(f"trained on {len(X)} images in {time.perf_counter() - start:.1f} s")

answers = [scores.index(max(scores)) for scores in map(model.predict, X_held)]
wrong = [i for i, answer in enumerate(answers) if answer != y_held[i]]
print(f"held-out accuracy {1 - len(wrong) / len(X_held):.2%}: {len(wrong)} of {len(X_held)} wrong")

figure = plt.figure(figsize=(11, 4), layout="constrained")
left, right = figure.subfigures(1, 2, width_ratios=[2, 3])
curve = left.subplots()
curve.plot(range(1, len(history.costs) + 1), history.costs)
curve.set(xlabel="epoch", ylabel="mean cross-entropy", yscale="log")
curve.locator_params(axis="x", integer=True)
left.suptitle("The cost")
right.suptitle(f"The {len(wrong)} held-out images that it got wrong")
for k, i in enumerate(wrong, start=1):
    cell = right.add_subplot(len(wrong) // 6 + 1, 6, k, xticks=[], yticks=[])
    cell.imshow(X_held[i].reshape(8, 8), cmap="gray_r")
    cell.set_title(f"{y_held[i]}, read as {answers[i]}", fontsize=10)
figure.savefig("optical_digits.png")
print("wrote optical_digits.png")
