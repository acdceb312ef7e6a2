"""The compiled loops of the per-pixel background. A pixel's model is eight bytes."""

import numpy as np

from dualjit.jit import kernel, subroutine

# The bytes of a pixel's model, after its L, a and b. Noise is in eighths of a Lab unit.
LIGHT_NOISE, CHROMA_NOISE, TRUST, VOTES, OBSTACLE = 3, 4, 5, 6, 7
_LOOK, _OBSTACLE = np.uint64(256**TRUST - 1), np.uint64(255 * 256**OBSTACLE)  # masks of bytes
_FRESH = np.uint64(int.from_bytes(bytes([0, 0, 0, 16, 8, 64, 1, 0]), "little"))  # a new colour's
_MATCH = 14.0  # the squared distance, in deviations, up to which a pixel is the background


@subroutine
def _byte(packed: int, index: int) -> np.float32:
    return np.float32(np.int32(np.uint64(packed) >> np.uint64(8 * index)) & np.int32(255))


@kernel
def explain(
    lab: np.ndarray,
    models: np.ndarray,
    gains: np.ndarray,
    settings: tuple[float, float, float, float, float],
    codes: np.ndarray,
    volumes: np.ndarray,
    universal: np.ndarray,
    chances: np.ndarray,
    unchanged: np.ndarray,
) -> None:
    """Student's t around each pixel's own colour, or a shadow on it, or the universal GMM."""
    light_floor, chroma_floor = np.float32(settings[0]), np.float32(settings[1])
    most_trust, shadows = np.float32(settings[2]), np.float32(settings[3])
    probability, familiar, obstacle = chances[0], chances[1], chances[2]
    one, fifth, eighth = np.float32(1), np.float32(0.2), np.float32(0.125)
    for i in range(len(lab)):
        pixel, model = lab[i], models[i]
        light = min(gains[i] * _byte(model, 0), np.float32(255))
        darker = light - _byte(pixel, 0)
        light_noise = light_floor + eighth * _byte(model, LIGHT_NOISE)
        chroma_noise = chroma_floor + eighth * _byte(model, CHROMA_NOISE)
        a, b = _byte(pixel, 1) - _byte(model, 1), _byte(pixel, 2) - _byte(model, 2)
        tint = fifth * (a * a + b * b) / (chroma_noise * chroma_noise)
        lit = one / (one + tint + fifth * darker * darker / (light_noise * light_noise))
        shade_noise = light_noise + np.float32(0.1) * light
        darker -= np.float32(0.15) * light
        shaded = one / (one + tint + fifth * darker * darker / (shade_noise * shade_noise))
        lit, shaded = lit * lit, shaded * shaded
        density = (
            one - shadows
        ) * lit * lit / light_noise + shadows * shaded * shaded / shade_noise
        familiar[i] = density / (np.float32(13.8) * chroma_noise * chroma_noise)
    for i in range(len(lab)):  # look-ups apart, so that the other loops vectorise
        familiar[i] *= volumes[codes[i]]
        probability[i] = universal[codes[i]]
    for i in range(len(lab)):
        trust = most_trust * np.float32(1 / 255) * _byte(models[i], TRUST)
        own = trust * familiar[i] if lab[i] else one
        known = unchanged[i] = own > np.float32(settings[4])
        votes = max(_byte(models[i], OBSTACLE) - np.float32(80), np.float32(0))
        obstacle[i] = votes / np.float32(200) if known else np.float32(0)
        probability[i] = own + (one - trust) * probability[i]


@kernel
def median_of(views: np.ndarray, median: np.ndarray) -> None:
    """Find each byte's median bit by bit: counting vectorises, and sorting does not."""
    count, rows, width = views.shape
    trial, below = np.empty(width, np.uint8), np.empty(width, np.uint8)
    for row in range(rows):
        found = median[row]
        for x in range(width):
            found[x] = 0
        for bit in range(7, -1, -1):
            for x in range(width):
                trial[x], below[x] = found[x] | (1 << bit), 0
            for view in range(count):
                line = views[view, row]
                for x in range(width):
                    below[x] += np.uint8(line[x] < trial[x])
            for x in range(width):
                found[x] = trial[x] if below[x] <= np.uint8(count // 2) else found[x]


@subroutine
def _distance(first: int, second: int) -> np.float32:
    tint = abs(_byte(first, 1) - _byte(second, 1)) + abs(_byte(first, 2) - _byte(second, 2))
    return abs(_byte(first, 0) - _byte(second, 0)) + tint + tint


@kernel
def prefer_plain(views: np.ndarray, median: np.ndarray, surroundings: np.ndarray) -> None:
    """Undo the median where it shows someone at rest: if a pixel ever settles on the colour of its
    surroundings, and the median stands out from them, the plain colour is the background."""
    count, rows, width = views.shape
    for row in range(rows):
        for x in range(width):
            apart = _distance(median[row, x], surroundings[row, x])
            for view in range(count - 2 if apart > 70 else 0):
                colour = views[view + 1, row, x]
                steady = (
                    max(
                        _distance(colour, views[view, row, x]),
                        _distance(colour, views[view + 2, row, x]),
                    )
                    < 14
                )
                if steady and _distance(colour, surroundings[row, x]) < apart / 5:
                    median[row, x] = colour
                    break


@kernel
def summarise(views: np.ndarray, median: np.ndarray, models: np.ndarray) -> None:
    count, rows, width = views.shape
    sums = np.empty((3, width), np.float32)
    matches, light, chroma = sums[0], sums[1], sums[2]
    for row in range(rows):
        for x in range(width):
            matches[x] = light[x] = chroma[x] = 0
        middle = median[row]
        for view in range(count):
            line = views[view, row]
            for x in range(width):
                lighter = abs(_byte(line[x], 0) - _byte(middle[x], 0))
                tint = abs(_byte(line[x], 1) - _byte(middle[x], 1))
                tint += abs(_byte(line[x], 2) - _byte(middle[x], 2))
                match = np.float32(lighter + tint + tint < np.float32(28))
                matches[x] += match
                light[x] += match * lighter
                chroma[x] += match * tint
        for x in range(width):
            for channel in range(3):
                models[row, x, channel] = _byte(middle[x], channel)
            models[row, x, LIGHT_NOISE] = 8 * light[x] / max(matches[x], 1)
            models[row, x, CHROMA_NOISE] = 4 * chroma[x] / max(matches[x], 1)
            trust = 255 * min(max(2.5 * matches[x] / count - 0.75, 0.1), 1)
            models[row, x, TRUST], models[row, x, VOTES] = trust, trust * trust / 255


@subroutine
def _packed(value: np.float32, index: int) -> np.uint64:
    return np.uint64(np.uint32(np.int32(value))) << np.uint64(8 * index)


@kernel
def update(
    lab: np.ndarray,
    free: np.ndarray,
    step: int,
    dimming: np.float32,
    floors: tuple[float, float],
    models: np.ndarray,
) -> None:
    """Trust follows the latest matches; the colour yields when it has lost a majority vote.

    Every outcome is worked out and one is picked, which vectorises where branches would not.
    """
    f = np.float32
    for i in range(len(lab)):
        pixel, model = lab[i], models[i]
        light = min(dimming * _byte(pixel, 0), f(255))
        lighter = light - _byte(model, 0)
        a, b = _byte(pixel, 1) - _byte(model, 1), _byte(pixel, 2) - _byte(model, 2)
        light_noise, chroma_noise = _byte(model, LIGHT_NOISE), _byte(model, CHROMA_NOISE)
        trust, votes = _byte(model, TRUST), _byte(model, VOTES)
        light_spread = f(floors[0]) + f(0.125) * light_noise
        chroma_spread = f(floors[1]) + f(0.125) * chroma_noise
        distance = lighter * lighter / (light_spread * light_spread)
        distance += (a * a + b * b) / (chroma_spread * chroma_spread)
        matched = (
            _packed(_byte(model, 0) + np.rint(f(0.3) * lighter), 0)
            | _packed(_byte(model, 1) + np.rint(f(0.3) * a), 1)
            | _packed(_byte(model, 2) + np.rint(f(0.3) * b), 2)
            | _packed(min(f(0.85) * light_noise + f(1.2) * abs(lighter) + f(0.5), f(96)), 3)
            | _packed(min(f(0.85) * chroma_noise + f(0.6) * (abs(a) + abs(b)) + f(0.5), f(48)), 4)
            | _packed(f(0.5) * trust + f(128), TRUST)
            | _packed(min(votes + f(step), f(255)), VOTES)
        )
        doubted = model & _LOOK | _packed(f(0.5) * trust, TRUST) | _packed(votes - f(step), VOTES)
        replaced = _packed(light, 0) | np.uint64(pixel & 0xFFFF00) | _FRESH
        missed = doubted if votes > f(step) else replaced
        learned = matched if (votes > 0) & (distance < f(_MATCH)) else missed
        models[i] = learned | model & _OBSTACLE if free[i] else model
