"""The compiled loops of the per-pixel background. A pixel's model is eight bytes."""

import numpy as np

from dualjit.jit import kernel

# The bytes of a pixel's model, after its L, a and b. Noise is in eighths of a Lab unit.
LIGHT_NOISE, CHROMA_NOISE, TRUST, VOTES, OBSTACLE = 3, 4, 5, 6, 7
_FIRST_NOISE = 16
_MATCH = 14.0  # the squared distance, in deviations, up to which a pixel is the background


@kernel
def _byte(packed: int, index: int) -> np.float32:
    return np.float32(np.int32(np.uint64(packed) >> np.uint64(8 * index)) & np.int32(255))


@kernel
def explain(
    lab: np.ndarray,
    models: np.ndarray,
    settings: np.ndarray,
    codes: np.ndarray,
    volumes: np.ndarray,
    universal: np.ndarray,
    probability: np.ndarray,
    familiar: np.ndarray,
    unchanged: np.ndarray,
    obstacle: np.ndarray,
) -> None:
    """Student's t around each pixel's own colour, or a shadow on it, or the universal GMM."""
    light_floor, chroma_floor, most_trust, shadows = (
        settings[0],
        settings[1],
        settings[2],
        settings[3],
    )
    gain = settings[5]
    one, fifth, eighth = np.float32(1), np.float32(0.2), np.float32(0.125)
    for i in range(len(lab)):
        pixel, model = lab[i], models[i]
        light = min(gain * _byte(model, 0), np.float32(255))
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
        probability[i] = density / (np.float32(13.8) * chroma_noise * chroma_noise)
    for i in range(len(lab)):
        trust = most_trust * np.float32(1 / 255) * _byte(models[i], TRUST)
        familiar[i] = probability[i] * volumes[codes[i]]
        probability[i] = trust * familiar[i] if lab[i] else one
        unchanged[i] = probability[i] > settings[4]
        obstacle[i] = (
            unchanged[i]
            * max(_byte(models[i], OBSTACLE) - np.float32(80), np.float32(0))
            / np.float32(200)
        )
        probability[i] += (one - trust) * universal[codes[i]]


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


@kernel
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
    for row in range(rows):
        matches, light, chroma = np.zeros((3, width), np.float32)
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


@kernel
def update(
    lab: np.ndarray, free: np.ndarray, step: int, dimming: np.float32, models: np.ndarray
) -> None:
    """Trust follows the latest matches; the colour yields when it has lost a majority vote."""
    for row in range(lab.shape[0]):
        for x in range(lab.shape[1]):
            if not free[row, x]:
                continue
            pixel = lab[row, x]
            light = min(dimming * _byte(pixel, 0), np.float32(255))
            lighter = light - np.float32(models[row, x, 0])
            a = _byte(pixel, 1) - np.float32(models[row, x, 1])
            b = _byte(pixel, 2) - np.float32(models[row, x, 2])
            light_noise = np.float32(models[row, x, LIGHT_NOISE])
            chroma_noise = np.float32(models[row, x, CHROMA_NOISE])
            distance = (lighter / (3 + light_noise / 8)) ** 2
            distance += (a * a + b * b) / (1.3 + chroma_noise / 8) ** 2
            trust, votes = np.int32(models[row, x, TRUST]), np.int32(models[row, x, VOTES])
            if votes > 0 and distance < _MATCH:
                models[row, x, 0] += np.int32(np.rint(lighter * 0.3))
                models[row, x, 1] += np.int32(np.rint(a * 0.3))
                models[row, x, 2] += np.int32(np.rint(b * 0.3))
                models[row, x, LIGHT_NOISE] = min(0.85 * light_noise + 1.2 * abs(lighter) + 0.5, 96)
                models[row, x, CHROMA_NOISE] = min(
                    0.85 * chroma_noise + 0.6 * (abs(a) + abs(b)) + 0.5, 48
                )
                models[row, x, TRUST] = (trust + 256) // 2
                models[row, x, VOTES] = min(votes + step, 255)
            elif votes > step:
                models[row, x, TRUST], models[row, x, VOTES] = trust // 2, votes - step
            else:
                models[row, x, 0] = light
                models[row, x, 1], models[row, x, 2] = _byte(pixel, 1), _byte(pixel, 2)
                models[row, x, LIGHT_NOISE] = _FIRST_NOISE
                models[row, x, CHROMA_NOISE] = _FIRST_NOISE // 2
                models[row, x, TRUST], models[row, x, VOTES] = 64, 1
