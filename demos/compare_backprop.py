"""A learner's NumPy backprop for the digit network, checked: first right, and then wrong."""

import numpy as np

import micrograd_digits as md

digits = md.examples.digits()
model = digits.model(seed=0)
X, T = np.array(digits.X), np.array(digits.Y)
W2, W3 = (np.array(W).T for W in model.weights())
b2, b3 = (np.array(b) for b in model.biases())


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))


z2 = X @ W2 + b2
a2 = sigmoid(z2)
z3 = a2 @ W3 + b3
a3 = sigmoid(z3)


def check(title, delta2, delta3):
    report = md.compare(
        model,
        X,
        T,
        weight_grads=[X.T @ delta2, a2.T @ delta3],
        bias_grads=[delta2.sum(axis=0), delta3.sum(axis=0)],
        layout="in_out",  # the matrices are used as X @ W
    )
    print(f"=== {title} ===\n\n{report}\n")


delta3 = (a3 - T) * sigmoid_prime(z3)
delta2 = delta3 @ W3.T * sigmoid_prime(z2)
check("Right", delta2, delta3)

delta2 = delta3 @ W3.T * sigmoid_prime(a2)
check("sigmoid_prime is given a2 in the place of z2", delta2, delta3)

delta3 = (T - a3) * sigmoid_prime(z3)
W3 += 0.2 * a2.T @ delta3
delta2 = delta3 @ W3.T * sigmoid_prime(z2)
check("T - a3, and W3 is updated before delta2 is found", delta2, delta3)
