import cv2
import numpy as np
import pytest
import torch
from helpers import VECTORS, disc, rectangle
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from blobsmith import BlobsmithError, Ellipse
from blobsmith.blobs.fields import composite, opacity, splat
from blobsmith.blobs.fit import fit_blob, fit_inside
from blobsmith.blobs.picture import draw_layout
from blobsmith.geometry import Region, map_points, rotation

places, radii = st.floats(-500, 500), st.floats(1, 300)
ellipses = st.builds(Ellipse, places, places, radii, radii, st.floats(-360, 360))


def outline(ellipse):
    turns = np.linspace(0, 2 * np.pi, 32)
    return np.column_stack([np.cos(turns), np.sin(turns)]) @ ellipse.axes.T + ellipse.centre


def points_of(mask):
    return np.argwhere(mask)[:, ::-1]


def test_angles_run_clockwise_with_y_down():
    tilted = Ellipse(0, 0, 10, 1, 45)
    assert tilted.distance(np.array([7.0, 7.0])) < 1 < tilted.distance(np.array([7.0, -7.0]))


@given(ellipses)
def test_an_ellipse_survives_the_trip_through_its_gaussian(ellipse):
    back = Ellipse.from_gaussian(ellipse.centre, ellipse.covariance)
    assert back.distance(outline(ellipse)) == pytest.approx(1, abs=1e-6)


def test_a_confidence_level_is_the_chi_squared_quantile():
    level = Ellipse.from_gaussian((0, 0), np.diag([9.0, 4.0]), confidence=0.95)
    assert (level.a, level.b) == pytest.approx(np.sqrt(stats.chi2(2).ppf(0.95)) * np.array([3, 2]))


@pytest.mark.parametrize("numbers", [(0, 0, 0, 1), (0, 0, 1, -1), (np.nan, 0, 1, 1)])
def test_impossible_ellipses_are_refused(numbers):
    with pytest.raises(BlobsmithError):
        Ellipse(*numbers)


@given(ellipses, ellipses)
def test_onto_reaches_the_target_without_mirroring(source, target):
    transform = source.onto(target)
    assert target.distance(map_points(transform, outline(source))) == pytest.approx(1, abs=1e-3)
    assert np.linalg.det(transform) > 0


@pytest.mark.parametrize(
    ("target", "turn"), [((40, 10, 50), 30), ((40, 10, 190), -10), ((10, 40, 110), 0)]
)
def test_onto_takes_the_least_turn(target, turn):
    transform = Ellipse(0, 0, 40, 10, 20).onto(Ellipse(0, 0, *target))
    assert transform[:2, :2] == pytest.approx(rotation(turn), abs=1e-9)


def test_a_circle_is_not_turned():
    transform = Ellipse(0, 0, 10, 10, 70).onto(Ellipse(0, 0, 20, 20, 5))
    assert transform[:2, :2] == pytest.approx(2 * np.eye(2))


def test_the_fit_matches_the_reference_implementation():
    mask = cv2.imread(str(VECTORS / "images/prepare_mask.png"), cv2.IMREAD_GRAYSCALE) > 0
    blob = fit_blob(Region.of(mask))
    expected = (151.268127, 197.123169, 204.162772 / 2, 284.812083 / 2, 148.614502)
    assert (blob.cx, blob.cy, blob.a, blob.b, blob.angle) == pytest.approx(expected, abs=1e-3)


def test_a_rectangle_is_fitted_by_its_moments():
    blob = fit_blob(Region.of(rectangle((99, 99), 10, 20, 70, 40)))
    expected = (39.5, 29.5, 1.05 * 60 / np.sqrt(3), 1.05 * 20 / np.sqrt(3), 0)
    assert (blob.cx, blob.cy, blob.a, blob.b, blob.angle) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "mask",
    [
        rectangle((99, 99), 50, 50, 51, 51),
        rectangle((99, 99), 5, 50, 95, 51),
        np.eye(99, dtype=bool),
        disc((99, 99), 15, 15, 6) | disc((99, 99), 80, 70, 9),
        rectangle((99, 99), 5, 40, 95, 44) & ~rectangle((99, 99), 5, 40, 6, 41),
    ],
    ids=["pixel", "line", "diagonal", "two parts", "chipped bar"],
)
def test_awkward_masks_get_a_blob_of_their_own_size(mask):
    blob, points = fit_blob(Region.of(mask)), points_of(mask)
    assert blob.distance(points).max() < 1.5**2
    assert max(blob.a, blob.b) < np.hypot(*np.ptp(points, axis=0)) + 1


def test_an_empty_mask_has_no_blob():
    with pytest.raises(BlobsmithError, match="empty"):
        fit_blob(Region.of(np.zeros((5, 5), bool)))


@given(ellipses)
def test_fit_inside_keeps_proportions_and_touches_the_outline(target):
    mask = rectangle((99, 99), 10, 10, 90, 40)
    transform = fit_inside(Region.of(mask), target)
    corners = np.array([(x, y) for x in (9.5, 89.5) for y in (9.5, 39.5)])
    assert target.distance(map_points(transform, corners)).max() == pytest.approx(1, abs=0.01)
    assert np.ptp(np.linalg.svd(transform[:2, :2], compute_uv=False)) < 1e-9


def test_fit_inside_turns_only_what_gains_by_it():
    def turn(mask, target):
        transform = fit_inside(Region.of(mask), target)
        return np.degrees(np.arctan2(transform[1, 0], transform[0, 0]))

    bar = rectangle((99, 99), 5, 45, 95, 55)
    assert turn(bar, Ellipse(0, 0, 60, 12, 30)) == pytest.approx(30)
    assert turn(bar, Ellipse(0, 0, 60, 55, 30)) == 0


def test_opacity_is_twice_the_sigmoid_of_the_distance():
    blob = Ellipse(12, 7, 9, 4, 30)
    xs, ys = torch.arange(24.0).double(), torch.arange(16.0).double()
    field = opacity(torch.tensor(blob.centre).double(), torch.tensor(blob.covariance), xs, ys)
    grid = np.moveaxis(np.indices((16, 24))[::-1], 0, -1)
    assert field.numpy() == pytest.approx(2 / (1 + np.exp(blob.distance(grid))))
    assert field[7, 12] == 1


def test_compositing_by_hand():
    shares = composite(torch.tensor([0.5, 0.2, 0.25])[:, None, None])
    assert shares.flatten().tolist() == pytest.approx([0.3, 0.3, 0.15, 0.25])


def test_splatting_is_differentiable_in_place_shape_and_features():
    def draw(means, roots, features):
        grid = torch.arange(4.0).double()
        return splat(composite(opacity(means, roots @ roots.mT, grid, grid)), features)

    rng = torch.Generator().manual_seed(0)
    means, noise, features = (torch.rand(n, generator=rng) for n in [(2, 2), (2, 2, 2), (3, 5)])
    inputs = [
        part.double().requires_grad_() for part in (3 * means, noise + torch.eye(2), features)
    ]
    assert torch.autograd.gradcheck(draw, inputs)


def test_a_layout_shows_the_front_blob_over_the_backdrop():
    white = np.full((40, 90, 3), 255, np.uint8)
    back, front = Ellipse(25, 20, 12, 12), Ellipse(28, 20, 6, 6)
    picture = draw_layout([back, front], white)
    assert (picture[:, 80:] == 255).all()
    assert (picture[20, 28] == draw_layout([Ellipse(80, 5, 1, 1), front], white)[20, 28]).all()
    assert (picture[20, 28] != draw_layout([back], white)[20, 28]).any()
    assert (draw_layout([], white) == white).all()
