"""The generator for tables, and the StarGAN losses."""

import numpy as np
import polars as pl
import pytest
import torch
from sklearn.base import clone

import evenhand as eh
from evenhand.models.neural.engine.stargan import critic_losses, generator_losses
from tests.models.catalog import applicants


def staff(n_rows, seed):
    """The group sets ``title`` and shifts ``height``. The other columns are the person's own."""
    random = np.random.default_rng(seed)
    male = random.random(n_rows) < 0.7
    return pl.DataFrame(
        {
            "title": np.where(male, "Mr", "Ms"),
            "sex": np.where(male, "M", "F"),
            "height": random.normal(163 + 14 * male, 6).round().astype(int),
            "skill": random.normal(size=n_rows),
            "city": random.choice(["Hull", "Leeds", "York"], n_rows),
        }
    )


@pytest.mark.long
def test_it_changes_what_the_group_sets_and_keeps_the_rest():
    new = staff(1000, 1)
    turned = eh.ContrastiveGAN("sex", n_steps=300, width=32, device="cpu").fit(staff(2000, 0)).transform(new)
    assert turned.schema == new.schema
    assert ((turned["title"] == "Mr") == (turned["sex"] == "M")).mean() > 0.95
    gain = (turned["height"] - new["height"]).to_numpy() * np.where(new["sex"] == "F", 1, -1)
    assert gain.mean() == pytest.approx(14, abs=5)
    assert (turned["city"] == new["city"]).mean() > 0.9
    assert np.corrcoef(turned["skill"], new["skill"])[0, 1] > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_any_generator_gives_valid_rows(seed):
    X = pl.from_pandas(applicants()[0])
    gan = eh.ContrastiveGAN("sex", n_steps=1, width=8).fit(X)
    for array in gan.translator_.network.arrays.values():
        array[:] = np.random.default_rng(seed).normal(size=array.shape)
    turned = gan.transform(X)
    assert (turned["years"] != X["years"]).any()
    assert (turned["years"].dtype, turned["referred"].dtype) == (pl.Int64, pl.Boolean)
    for name in ("years", "test"):
        assert X[name].min() <= turned[name].min() <= turned[name].max() <= X[name].max()
    assert turned["test"].is_null().equals(X["test"].is_null())
    for name in ("degree", "office"):
        assert set(turned[name]) <= set(X[name])
    assert gan.transform(X[5]).to_dicts() == [pytest.approx(turned.row(5, named=True), abs=1e-12)]

    with pytest.warns(eh.EvenhandWarning, match="unseen"):
        assert set(gan.transform(X.with_columns(degree=pl.lit("PhD")))["degree"]) == {"PhD"}
    men = X.filter(sex="Male")
    assert gan.transform(men, to="male").rows() == men.rows()


@pytest.mark.parametrize("columns", [["title"], ["height"]])
def test_a_table_of_one_kind_of_column_works(columns):
    X = staff(100, 0).select("sex", *columns)
    assert eh.ContrastiveGAN("sex", n_steps=2, width=4).fit(X).transform(X).schema == X.schema


def test_a_generator_that_changes_nothing_says_so():
    gan = eh.ContrastiveGAN("sex", n_steps=60, width=16, learning_rate=0.01, attribute_weight=1e-3)
    with pytest.warns(eh.EvenhandWarning, match="not learnt to change the group"):
        gan.set_params(cycle_weight=1e3).fit(staff(200, 0).select("sex", "title"))


def test_the_target_must_be_a_group_and_the_groups_few():
    X = staff(400, 0)
    gan = eh.ContrastiveGAN("city", n_steps=1, width=4).fit(X)
    with pytest.raises(eh.InputError, match="name one with to="):
        gan.transform(X)
    with pytest.raises(eh.InputError, match='Did you mean "York"'):
        gan.transform(X, to="Yorke")
    with pytest.raises(eh.InputError, match="at most 32 groups"):
        clone(gan).fit(X.with_columns(city=pl.int_range(400) % 40))


def test_the_losses_are_those_of_the_formulas():
    random = np.random.default_rng(0)
    matrix, real, fake = random.normal(size=(4, 3)), random.normal(size=(5, 4)), random.normal(size=(5, 4))
    groups = np.array([0, 1, 1, 0, 1])

    def critic(rows):
        return rows @ torch.tensor(matrix)

    def is_real(rows):
        return 1 / (1 + np.exp(-rows @ matrix[:, 0]))

    def surprise(rows):
        odds = np.exp(rows @ matrix[:, 1:])
        return -np.log(odds[np.arange(5), groups] / odds.sum(axis=1)).mean()

    tensors = [torch.tensor(each) for each in (real, fake, groups)]
    value = np.log(is_real(real)).mean() + np.log(1 - is_real(fake)).mean()
    assert [loss.item() for loss in critic_losses(critic, *tensors, None)] == pytest.approx([-value, surprise(real)])
    expected = [-np.log(is_real(fake)).mean(), surprise(fake)]
    assert [loss.item() for loss in generator_losses(critic, *tensors[1:], False)] == pytest.approx(expected)
    # A linear critic has the same slope everywhere.
    penalized = ((fake - real) @ matrix[:, 0]).mean() + 10 * (np.linalg.norm(matrix[:, 0]) - 1) ** 2
    assert critic_losses(critic, *tensors, torch.tensor(random.random(5)))[0].item() == pytest.approx(penalized)
