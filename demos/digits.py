"""Train a 12-3-2 sigmoid network to tell a 4×3 image of a 0 from one of a 1."""

import micrograd_digits as md

RATE, EPOCHS = 0.2, 50

digits = md.examples.digits()
model = md.MLP(12, [3, 2], activation="sigmoid", output="sigmoid", init="normal", seed=0)

for epoch in range(1, EPOCHS + 1):
    # C = ½ Σ (t − a)², over both outputs of all 64 images
    cost = sum(md.half_squared_error(model(x), t) for x, t in zip(digits.X, digits.Y, strict=True))
    model.zero_grad()
    cost.backward()
    for p in model.parameters():
        p.data -= RATE * p.grad
    print(f"epoch {epoch:2}  cost {cost:.6f}")


def show(values):
    print(*(f"{v:8.4f}" for v in values))


hidden, output = model.layers
for j, unit in enumerate(hidden.neurons, start=1):
    print(f"\nhidden unit {j}: bias {unit.b:.4f}, weights")
    for k in range(0, 12, 3):
        show(unit.w[k : k + 3])
for j, unit in enumerate(output.neurons, start=1):
    print(f"\noutput unit {j}: bias {unit.b:.4f}, weights")
    show(unit.w)

print(f"\naccuracy {digits.correct(model)}/64")
report = md.compare(model, digits.X, digits.Y)
print(f"the δ formulas and autodiff differ by at most {report.max_error:.1e}")

for image in digits.test_images:
    print()
    for k in range(0, 12, 3):
        print("".join("██" if pixel else "··" for pixel in image[k : k + 3]))
    zero, one = model.predict(image)
    print(f"outputs {zero:.4f} and {one:.4f}: this is a {int(one > zero)}")
