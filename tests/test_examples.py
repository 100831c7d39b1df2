import pytest
from support import EXPECTED, WORKED, agrees

import micrograd_digits as md


def test_the_published_weights_give_the_published_numbers():
    digits, expected = md.examples.digits(), EXPECTED["digits"]
    model = digits.published()
    cost = sum(md.half_squared_error(model(x), y) for x, y in zip(digits.X, digits.Y, strict=True))
    assert cost.data == agrees(expected["cost"], 1e-12)
    assert digits.correct(model) == expected["correct"]
    for image, outputs in zip(digits.test_images, expected["outputs"].values(), strict=True):
        assert model.predict(image) == agrees(outputs, 1e-12)


def test_the_digit_network_learns_all_64_images_alike_on_both_paths():
    digits, ends = md.examples.digits(), []
    for jit in (False, True):
        model = digits.model()
        history = md.fit(
            model, digits.X, digits.Y, optimizer=md.SGD(model.parameters(), 0.2), jit=jit
        )
        assert digits.correct(model) == 64
        ends.append(history.costs + [p.data for p in model.parameters()])
    assert len(ends[0]) == 50 + 47
    assert ends[1] == agrees(ends[0])


@pytest.mark.parametrize("jit", [False, True])
def test_the_neuron_ends_at_the_given_weights(jit):
    neuron, expected = md.examples.neuron(), EXPECTED["neuron"]
    model = neuron.model()
    optimizer = md.SGD(model.parameters(), 1)
    md.fit(model, neuron.X, neuron.Y, optimizer=optimizer, epochs=20_000, jit=jit)
    assert model.weights()[0][0] == agrees(expected["end"])
    assert model.predict([1, 0, 0]) == agrees([expected["output_for_1_0_0"]], 1e-12)


@pytest.mark.parametrize("jit", [False, True])
def test_mazurs_step_moves_the_weights_and_leaves_the_biases(jit):
    case = WORKED["mazur"]
    model = md.MLP.from_weights(
        case["weights"], case["biases"], activation="sigmoid", output="sigmoid"
    )
    weights = [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]
    optimizer = md.SGD(weights, case["learning_rate"])
    history = md.fit(
        model, [case["input"]], [case["target"]], optimizer=optimizer, epochs=1, jit=jit
    )
    assert history.costs == agrees([case["cost"]], 1e-8)
    expected = [w for W in case["updated_weights"] for row in W for w in row]
    assert [w.data for w in weights] == agrees(expected, 1e-8)
    assert model.biases() == case["biases"]
