import numpy as np

from gloam.back.text.decimals import shortest_f32


def test_digits_are_as_few_as_numpy_finds_and_read_back_exactly():
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 0x7F000000, 2000, np.uint32).view(np.float32)
    everyday = (random.normal(size=4000) * 10.0 ** random.integers(-5, 7, 4000)).astype(np.float32)
    for value in [*any_bits, *everyday, *np.float32([0.1, 1e-4, 0.99999994, 99999.99, 0.5, 3, 1e9])]:
        text = shortest_f32(float(value))
        assert np.float32(text) == value
        assert abs(value) < 1e-37 or value == int(value) or len(text) <= len(repr(float(str(value))))


def test_zeros_keep_their_sign_and_the_largest_stays_in_range():
    largest = float(np.finfo(np.float32).max)
    assert [shortest_f32(each) for each in (0.0, -0.0, -2.0, largest)] == ["0.0", "-0.0", "-2.0", repr(largest)]
