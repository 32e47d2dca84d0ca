"""Contrastives of real images, judged by classifiers that took no part in making them."""

from copy import copy
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import evenhand as eh
from evenhand.metrics import equal_opportunity_difference
from tests.models.neural.tinted import tinted_digits

TABLE, HIGH, DIGIT = tinted_digits()
X, y, NEW, TRUTH = TABLE[:1000], HIGH[:1000], TABLE[1000:], HIGH[1000:]
LEARNER = LogisticRegression(C=0.1, max_iter=300)


def flat(table, blind=False):
    images = eh.image_array(table) / 255
    return (images.max(axis=3) if blind else images).reshape(len(images), -1)


@pytest.fixture(scope="module")
def gan():
    return eh.ContrastiveGAN("tint", n_steps=300, width=8, learning_rate=0.002, device="cpu").fit(X, y)


@pytest.mark.long
def test_contrastives_change_the_group_and_keep_the_digit(gan):
    turned = gan.transform(NEW)
    assert (turned["tint"] != NEW["tint"]).all()
    assert turned.schema == NEW.schema
    assert SVC().fit(flat(X), X["tint"]).score(flat(turned), turned["tint"]) >= 0.9
    reader = SVC().fit(flat(X, blind=True), DIGIT[:1000])
    assert reader.score(flat(turned, blind=True), DIGIT[1000:]) >= 0.95


@pytest.mark.long
def test_contrastives_have_the_mean_image_of_their_group(gan):
    turned = gan.transform(X)
    for tint, offsets in zip(("cool", "warm"), gan.translator_.offsets, strict=True):
        is_under_cap = np.abs(offsets) < 20
        real, made = (
            np.average(
                [flat(rows)[(rows["tint"] == tint).to_numpy() & (y == high)].mean(0) for high in (0, 1)],
                0,
                np.bincount(y),
            )
            for rows in (X, turned)
        )
        assert is_under_cap.mean() > 0.8
        assert np.abs(real - made)[is_under_cap].max() < 1 / 255


@pytest.mark.parametrize("source", ["gan", "nearest"])
@pytest.mark.long
def test_training_on_contrastives_halves_the_gap(gan, source):
    settings = {"contrastives": gan, "prefit": True} if source == "gan" else {}
    models = (
        eh.UnawareClassifier("tint", estimator=LEARNER),
        eh.ContrastiveClassifier("tint", estimator=LEARNER, **settings),
    )
    before, after = (model.fit(X, y).predict(NEW) for model in models)
    gaps = [equal_opportunity_difference(TRUTH, each, sensitive_features=NEW["tint"]) for each in (before, after)]
    assert gaps[0] > 0.15
    assert gaps[1] <= gaps[0] / 2
    assert np.mean(after == TRUTH) > 0.8


@pytest.mark.long
def test_an_image_has_one_contrastive_in_any_batch_and_after_saving(gan, tmp_path):
    eh.save(gan, tmp_path / "gan.evenhand")
    order = np.random.default_rng(0).permutation(100)
    turned = gan.transform(NEW[:100])
    assert eh.load(tmp_path / "gan.evenhand").transform(NEW[order]).equals(turned[order])
    assert gan.transform(NEW[7]).equals(turned[7])
    assert gan.transform(NEW[:0]).shape == (0, NEW.width)


def test_the_nearest_image_is_that_of_a_brute_force_search():
    found = eh.ContrastiveClassifier("tint", estimator=LEARNER).fit(X[:200], y[:200]).contrast(NEW[:40])
    distances = ((flat(NEW[:40])[:, None] - flat(X[:200])) ** 2).sum(axis=2)
    distances[NEW["tint"].to_numpy()[:40, None] == X["tint"].to_numpy()[:200]] = np.inf
    assert_array_equal(flat(found), flat(X)[distances.argmin(axis=1)])


@pytest.mark.long
def test_an_explanation_draws_the_images(gan):
    model = eh.ContrastiveClassifier("tint", estimator=LEARNER, contrastives=gan, prefit=True).fit(X[:200], y[:200])
    explanation = model.explain(NEW, 3)
    assert_array_equal(eh.image_array(explanation.frame), eh.image_array(pl.concat([NEW[3], gan.transform(NEW[3])])))
    assert explanation.to_html().count("<image") == 2
    assert "pixel" not in str(explanation)


@pytest.mark.long
def test_images_that_cannot_be_turned_are_refused(gan):
    for factor in (100.0, 1 / 255):
        with pytest.raises(eh.InputError, match="same scale"):
            gan.transform(NEW.with_columns(pl.exclude("tint") * factor))
    with pytest.raises(eh.InputError, match='holds images, and also "high"'):
        eh.ContrastiveGAN("tint").fit(X.with_columns(high=y))
    with pytest.raises(eh.InputError, match="missing or out of order"):
        eh.ContrastiveGAN("tint").fit(X.drop("pixel[3,3,0]"))
    with pytest.raises(eh.InputError, match="image_table"):
        eh.ContrastiveGAN().fit(eh.image_array(X))


@pytest.mark.parametrize("shape", [(4, 4), (9, 21, 3), (33, 17, 4)])
@pytest.mark.long
def test_any_shape_of_image_and_several_attributes_work(shape):
    images = np.random.default_rng(0).random((48, *shape))
    table = eh.image_table(images, {"male": [-1, 1] * 24, "young": [-1, -1, 1, 1] * 12})
    gan = eh.ContrastiveGAN(
        ["male", "young"], n_steps=1, width=2, adversarial_loss="wasserstein", critic_steps=2, match_means=False
    )
    turned = gan.fit(table).transform(table, to=[1, -1])
    assert turned.select("male", "young").unique().rows() == [("1", "-1")]
    # One step leaves the generator near where it starts, which is no change.
    assert eh.image_array(turned).reshape(images.shape) == pytest.approx(images, abs=0.1)


@pytest.fixture
def folder(tmp_path):
    for n, color in enumerate(["red", "blue", "lime"]):
        image = Image.new("RGB", (20, 40), "white")
        image.paste(color, (0, 10, 20, 30))
        image.save(tmp_path / f"00{n}.png")
    (tmp_path / "faces.csv").write_text("image_id,Male,Smiling\n002.png,1,-1\n000.png,-1,1\n")
    return tmp_path


def test_a_folder_is_read_in_the_order_of_its_table_and_cropped(folder):
    table = eh.image_table(folder, folder / "faces.csv", size=8)
    assert table.select("Male", "Smiling").rows() == [(1, -1), (-1, 1)]
    assert eh.image_array(table)[:, 3, 3].tolist() == [[0, 255, 0], [255, 0, 0]]
    assert eh.image_table(folder, folder / "faces.csv", columns="male", size=8).equals(table.drop("Smiling"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("003.png", "lacks 1 file"),
        ("../000.png", "lacks 1 file"),
        (None, "lacks 1"),
        ("faces.csv", "no image"),
        ("002", 'It has "002.png"'),
        pytest.param("x" * 300, "lacks 1", id="long"),
    ],
)
def test_a_file_that_is_absent_or_no_image_is_named(folder, name, message):
    with pytest.raises(eh.InputError, match=message):
        eh.image_table(folder, {"file": ["000.png", name], "male": [0, 1]})


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((3, 8, 8)), "3 images but 2 rows"),
        (np.zeros((2, 3, 8, 8)), "channels last"),
        (np.zeros((2, 200, 8)), "4 to 128 pixels"),
        (np.full((2, 8, 8), np.nan), "missing or infinite"),
        ([np.zeros((8, 8)), np.zeros((9, 9))], "differ in size"),
    ],
)
def test_bad_arrays_are_refused(images, message):
    with pytest.raises(eh.InputError, match=message):
        eh.image_table(images, {"male": [0, 1]})


def test_long_names_above_the_pictures_do_not_overlap():
    table = X[:90].with_columns(tint=pl.Series([f"Native Hawaiian or $Pacific$ Islander {n % 9}" for n in range(90)]))
    figure = eh.ContrastiveClassifier("tint", estimator=LEARNER).fit(table, y[:90]).explain(table, 0).plot()
    figure.draw_without_rendering()
    boxes = [axes.title.get_window_extent() for axes in figure.axes]
    pyplot.close(figure)
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_what_is_transparent_is_read_as_white(mode, tmp_path):
    drawing, expected = np.zeros((8, 8, 4), dtype=np.uint8), np.full((8, 8, 3), 255)
    drawing[2:6, 2:6, 3], expected[2:6, 2:6] = 255, 0
    Image.fromarray(drawing).convert(mode).save(tmp_path / "a.png")
    assert_array_equal(eh.image_array(eh.image_table(tmp_path, {"file": ["a.png"], "male": [1]}, size=8))[0], expected)


def test_files_are_found_as_other_systems_spell_them(folder):
    (folder / "more").mkdir()
    (folder / "001.png").rename(folder / "more" / "001.PNG")
    names = [" 002.PNG", "more\\001.png", str(folder / "000.png")]
    table = eh.image_table(folder, {"file": names, "male": ["yes", np.nan, "no"]}, columns=["file", "male"], size=8)
    assert eh.image_array(table)[:, 3, 3].tolist() == [[0, 255, 0], [0, 0, 255], [255, 0, 0]]
    assert table.select("file", "male").rows() == list(zip(names, ["yes", None, "no"], strict=True))
    with pytest.raises(eh.InputError, match="lacks 1 file"):
        eh.image_table(folder / "more", {"file": [str(folder / "000.png")], "male": [0]})


@pytest.mark.long
def test_a_generator_works_where_its_gpu_is_absent(gan):
    assert copy(gan).set_params(device="cuda:99").transform(NEW[:3]).equals(gan.transform(NEW[:3]))


@pytest.mark.parametrize("shape", [(8, 8), (4, 4, 3)])
def test_larger_images_are_refused_and_not_read_by_their_corner(shape, run):
    random, attributes = np.random.default_rng(0), {"male": [0, 1] * 20}
    small, large = (eh.image_table(random.random((40, *each)), attributes) for each in ((4, 4), shape))
    model = eh.UnawareClassifier("male", estimator="logistic").fit(small, small["pixel[0,0,0]"] > 0.5)
    with pytest.raises(eh.InputError, match="in training"):
        model.predict(large)
    eh.save(model, "m.evenhand")
    large.write_csv("large.csv")
    assert "in training" in run("predict m.evenhand large.csv --out out.csv").err
