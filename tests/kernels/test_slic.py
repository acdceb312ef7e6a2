import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from dualjit import InputError
from dualjit.kernels import slic
from dualjit.kernels.slic import _slic

SHAPES, STEPS = st.tuples(st.integers(1, 30), st.integers(1, 45)), st.integers(1, 12)


def noise(shape, levels=256):
    return np.random.default_rng(shape).integers(0, levels, (*shape, 3), np.uint8)


def slow_distances(lab, step, weight, iterations):
    """From every pixel to every centre, (H, W, rows, columns), after SLIC's k-means."""
    height, width, _ = lab.shape
    y, x = np.indices((height, width))
    points = np.dstack([lab, x * weight**0.5, y * weight**0.5])
    grid = -(-height // step), -(-width // step)
    centres, reach = np.empty((*grid, 5)), np.empty((height, width, *grid), bool)
    for row, column in np.ndindex(grid):
        cell = points[row * step : (row + 1) * step, column * step : (column + 1) * step]
        centres[row, column, :3] = cell[(len(cell) - 1) // 2, (cell.shape[1] - 1) // 2, :3]
        centres[row, column, 3:] = cell[..., 3:].mean(axis=(0, 1))
        offsets = np.stack([y - row * step, x - column * step]) + step // 2
        reach[..., row, column] = ((offsets >= 0) & (offsets < 2 * step)).all(axis=0)

    def distances():
        return np.where(reach, ((points[:, :, None, None] - centres) ** 2).sum(axis=-1), np.inf)

    stride = min(3, height, (step + 1) // 2)
    for iteration in range(iterations):
        nearest = distances().reshape(height, width, -1).argmin(axis=2)
        chosen = y % stride == iteration % stride
        for centre in np.unique(nearest[chosen]):
            centres.reshape(-1, 5)[centre] = points[chosen & (nearest == centre)].mean(axis=0)
    return distances()


@given(SHAPES, st.integers(2, 12), st.integers(1, 4))
def test_pixels_join_the_centre_that_plain_k_means_gives(shape, step, iterations):
    lab, weight = noise(shape), 7.3  # irregular, so that there are no ties
    distances = slow_distances(lab, step, weight, iterations)
    scratch, labels = np.empty((4, lab.size // 3), np.uint32), np.empty(lab.size // 3, np.int32)
    _slic(lab.reshape(-1, 3), np.array([shape]), step, weight, iterations, scratch, labels)
    row, column = np.divmod(scratch[0].reshape(shape), distances.shape[3] + 2)
    chosen = distances[*np.indices(shape), row - 1, column - 1]
    np.testing.assert_allclose(chosen, distances.min(axis=(2, 3)), rtol=1e-4, atol=1e-2)


@given(SHAPES, STEPS, st.sampled_from([1, 30, 256]), st.sampled_from([0.1, 10, 1000]))
def test_superpixels_are_numbered_connected_and_not_tiny(shape, step, levels, compactness):
    labels, count = slic(noise(shape, levels), step, compactness=compactness)
    assert (labels.shape, labels.dtype) == (shape, np.int32)
    assert np.unique(labels).tolist() == list(range(count))
    assert all(ndimage.label(labels == label)[1] == 1 for label in range(count))
    assert (np.bincount(labels.ravel())[1:] >= min(step, max(shape)) ** 2 // 4).all()


@pytest.mark.parametrize("step", [3, 4, 5, 6, 10])
def test_a_flat_image_is_cut_into_about_one_superpixel_per_cell(step):
    labels, count = slic(np.zeros((60, 120, 3), np.uint8), step)
    assert count == 60 * 120 // step**2
    assert np.median(np.bincount(labels.ravel())) == step**2


@pytest.mark.parametrize("step", [3, 4, 6, 9])
def test_superpixels_follow_an_edge(step):
    y, x = np.indices((70, 90))
    disc = np.hypot(y - 33, x - 47) < 25
    labels, count = slic(noise(disc.shape, 6) + np.uint8(80) * disc[..., None], step)
    mostly_inside = ndimage.mean(disc, labels, range(count)) > 0.5
    assert (mostly_inside[labels] != disc).sum() < 0.005 * disc.sum()


def test_tiny_images():
    assert slic(np.zeros((0, 5, 3), np.uint8), 4).count == 0
    assert slic(noise((1, 1)), 10**9).labels.tolist() == [[0]]


@pytest.mark.parametrize(
    "options", [{"step": 0}, {"step": 2.5}, {"step": 4, "compactness": np.nan}]
)
def test_refuses_bad_options(options):
    with pytest.raises(InputError, match=list(options)[-1]):
        slic(noise((8, 8)), **options)
