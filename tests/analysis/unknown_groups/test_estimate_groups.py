"""BISG and BIFSG, against the formula on the source tables, and on names and ZIP codes as people type them."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evenhand as eh
from evenhand.datasets import census_table

COLUMNS = ["p_white", "p_black", "p_hispanic", "p_asian", "p_native", "p_multiple"]
SOURCE_COLUMNS = ["white", "black", "hispanic", "api", "native", "multiple"]


def estimate(missing=None, **columns):
    return eh.estimate_groups(pl.DataFrame(columns), **{role: role for role in columns}, missing=missing)


def chances(**columns):
    return estimate(**columns).to_frame().select(COLUMNS).to_numpy()


def normalised(rows):
    return rows / rows.sum(axis=-1, keepdims=True)


def test_it_is_bayes_rule_on_the_source_tables(data_dir):
    names = pl.read_parquet(data_dir / "bisg_race_given_surname_2010.parquet").filter(pl.col("white") > 0)
    places = pl.read_parquet(data_dir / "bisg_zcta_given_race_2010.parquet").filter(pl.col("white") > 0)
    names, places = names.sample(3000, seed=0), places.sample(3000, seed=0)
    expected = normalised(names.select(SOURCE_COLUMNS).to_numpy() * places.select(SOURCE_COLUMNS).to_numpy())
    assert chances(surname=names["name"], zip_code=places["zcta5"]) == pytest.approx(expected, abs=1e-6)


def test_a_surname_alone_gives_the_published_shares():
    # The Census Bureau's percentages for Smith, and for all the names that it does not list.
    smith, others = [70.9, 23.11, 2.4, 0.5, 0.89, 2.19], [66.65, 8.53, 13.67, 7.97, 0.86, 2.32]
    assert 100 * chances(surname=["Smith", "Qzxqzx"]) == pytest.approx(np.array([smith, others]), abs=0.01)


def test_a_first_name_multiplies_by_its_share_within_each_group():
    # Tzioumis's percentages for Aaron, and among all of his 2,663,364 people.
    aaron, everyone = [91.607, 3.264, 2.88, 2.057, 0.055, 0.137], [82.329, 4.205, 6.877, 6.268, 0.1662, 0.1551]
    assert census_table("first_names").drop("key").to_numpy().sum() == 2_663_364
    expected = normalised(chances(surname=["Lee"], zip_code=["27701"]) * aaron / everyone)
    assert chances(surname=["Lee"], zip_code=["27701"], first_name=["Aaron"]) == pytest.approx(expected, abs=1e-4)


def test_the_probabilities_are_calibrated_on_people_drawn_from_the_tables():
    random, n_rows = np.random.default_rng(0), 30_000
    group = random.choice(6, n_rows, p=chances(surname=["Joseph"])[0])
    drawn = {"surname": ["Joseph"] * n_rows}
    for role, name in {"zip_code": "zip_codes", "first_name": "first_names"}.items():
        table, rows = census_table(name), np.zeros(n_rows, int)
        for code, column in enumerate(table.drop("key")):
            rows[group == code] = random.choice(
                table.height, (group == code).sum(), p=normalised(column.to_numpy().astype(float))
            )
        drawn[role] = table["key"].gather(rows).replace("ALL OTHER FIRST NAMES", "Qzxqzx")
    found = chances(**drawn)
    for code in range(4):
        for band in (found[:, code] < 0.2, found[:, code] > 0.6):
            own = found[band, code]
            assert abs(own.sum() - (group[band] == code).sum()) < 3 * np.sqrt(own @ (1 - own))


@pytest.mark.parametrize(
    ("listed", "typed"),
    [
        ("OBRIEN", ["O'Brien", "o\u2019brien", " O Brien ", "O'Brien Jr.", "O'Brien, III"]),
        ("MUNOZ", ["Muñoz", "Mun\u0303oz", "MUÑOZ SR"]),
        ("NGUYEN", ["Nguyễn"]),
        ("DANG", ["Đặng"]),
        ("WEISS", ["Weiß"]),
        ("GARCIALOPEZ", ["García-López", "Garcia Lopez", "Garcia\u2013Lopez"]),
        ("DELACRUZ", ["de la Cruz"]),
        ("STJOHN", ["St. John"]),
        ("VENKATASUBRAMAN", ["Venkatasubramanian"]),
        ("YANIV", ["Yaniv"]),
        ("NASR", ["Nasr"]),
        ("IV", ["Iv"]),
    ],
)
def test_a_name_is_spelt_as_the_census_spells_it(listed, typed):
    row = census_table("surnames").filter(key=listed).drop("key").to_numpy()
    assert chances(surname=typed) == pytest.approx(normalised(row).repeat(len(typed), axis=0))
    assert estimate(surname=typed).matches["surname"].matched == len(typed)


def test_an_unlisted_compound_takes_its_first_listed_part_but_never_a_particle():
    compounds = ["Okafor-Lindqvist", "Qzx-Okafor", "Van Qzxqzx"]
    assert chances(surname=compounds) == pytest.approx(chances(surname=["Okafor", "Okafor", "Qzxqzx"]))
    assert estimate(surname=compounds).matches["surname"].matched_in_part == 2
    assert chances(surname=["Lee"], first_name=["Ann Q."]) == pytest.approx(
        chances(surname=["Lee"], first_name=["Ann"])
    )


@pytest.mark.parametrize(
    "codes",
    [["02134-1234", "021341234", "02134 1234", " 2134", "2134.0", "2134-1234"], [2134, 21341234], [2134.0]],
    ids=["text", "integers", "floats"],
)
def test_a_zip_code_keeps_its_leading_zeros(codes):
    result = estimate(surname=["Lee"] * len(codes), zip_code=codes)
    expected = chances(surname=["Lee"] * len(codes), zip_code=["02134"] * len(codes))
    assert result.to_frame().select(COLUMNS).to_numpy() == pytest.approx(expected)
    assert abs(expected - chances(surname=["Lee"])).max() > 0.1
    assert result.to_frame()["zip_code"].to_list() == codes
    assert "padded_zip_codes" in [note.code for note in result.notes]


def test_what_is_not_found_is_counted_and_said():
    result = estimate(
        surname=["Lee", "Lee", "Lee", "Qzxqzx", None, "N/A", "王", "Withheld"],
        zip_code=["27701", "00000", None, "27701", "27701", "27701", "SW1A 1AA", "27701"],
        missing="withheld",
    )
    found = result.to_frame().select(COLUMNS).to_numpy()
    assert found[1:3] == pytest.approx(chances(surname=["Lee", "Lee"]))
    assert np.isnan(found[4:]).all()
    assert found[:4].sum(axis=1) == pytest.approx(1)
    counts = {role: (each.matched, each.unmatched, each.blank) for role, each in result.matches.items()}
    assert counts == {"surname": (3, 1, 4), "zip_code": (5, 2, 1)}
    assert (result.rows.used, result.rows.excluded) == (4, {"missing_surname": 4})
    text = " ".join(str(result).split())
    assert "4 rows had no surname in Latin letters, and got no estimate" in text
    assert "Never use them to decide about a person" in text


def test_a_clue_that_rules_out_every_group_is_set_aside():
    no_white = census_table("surnames").filter(white=0)["key"][0]
    result = estimate(surname=[no_white], first_name=["Zofia"])
    assert result.matches["first_name"].conflicting == 1
    assert result.to_frame().select(COLUMNS).to_numpy() == pytest.approx(chances(surname=[no_white]))


def test_null_is_a_surname_with_a_note():
    result = estimate(surname=["NULL", "Null", "Nan"])
    assert result.matches["surname"].matched == 3
    assert ["in 1 row" in note.text for note in result.notes] == [True]


def test_pandas_gives_the_same():
    people = pd.DataFrame({"Name": pd.Categorical(["Lee", "Ruiz", None]), "zip": [2134, None, 27701]}, [7, 5, 3])
    found = eh.estimate_groups(people, "name", "zip").to_frame().select(COLUMNS).to_numpy()
    expected = chances(surname=["Lee", "Ruiz", None], zip_code=["02134", None, "27701"])
    assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"surname": "id"}, "holds no surname"),
        ({"surname": "name", "zip_code": "id"}, "holds no ZIP code"),
        ({"surname": "name", "first_name": "name"}, "named twice"),
        ({"surname": "nam"}, 'Did you mean "name"'),
        ({"surname": None}, "given by name"),
        ({"surname": "name", "prefix": "old_"}, 'already has "old_white"'),
    ],
)
def test_bad_input_gets_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.estimate_groups(pl.DataFrame({"id": range(30), "name": "Lee", "old_white": 0.5}), **options)


def test_the_command_writes_every_row_as_it_was_read(run):
    lines = ["id,name,zip,amount", "007,Lee,02134,1.50", "008,,2134,2.50", '009,"Ruiz, Jr.",,3.00', "Total,,,7.00"]
    Path("in.csv").write_text("\n".join(lines))
    done = run("estimate-groups in.csv --surname name --zip-code zip --out out.csv --json -")
    assert [line.rsplit(",", 6)[0] for line in Path("out.csv").read_text().splitlines()] == lines
    expected = chances(surname=["Lee", None, "Ruiz", None], zip_code=["02134", None, None, None])
    assert pl.read_csv("out.csv").select(COLUMNS).to_numpy() == pytest.approx(expected, nan_ok=True)
    assert json.loads(done.out)["rows"] == {"read": 4, "used": 2, "excluded": {"totals_row": 1, "missing_surname": 1}}


def test_the_command_that_it_prints_runs(run):
    random = np.random.default_rng(0)
    names, places = (census_table(name)["key"].sample(500, seed=0) for name in ("surnames", "zip_codes"))
    people = pl.DataFrame({"name": names, "zip": places, "ok": random.integers(0, 2, 500), "site": ["a", "b"] * 250})
    people.write_excel("in.xlsx")
    done = run("estimate-groups in.xlsx --surname name --zip-code zip --where site=a --out 'my out.parquet'")
    audited = run(shlex.join(shlex.split(done.err.splitlines()[-1].replace("DECISION", "ok"))[1:]) + " --json -")
    assert audited.code == 0, audited.err
    assert json.loads(audited.out)["rows"]["used"] == 250


@pytest.mark.parametrize("options", ["--surname id --out out.csv", "--surname name --out in.csv"])
def test_a_refused_command_writes_nothing(run, options):
    Path("in.csv").write_text("id,name\n1,Lee\n")
    assert run(f"estimate-groups in.csv {options}").code == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"in.csv": "id,name\n1,Lee\n"}


def test_full_names_are_refused_and_double_surnames_are_not():
    with pytest.raises(eh.InputError, match="seems to hold full names: in 10 rows"):
        estimate(surname=["Brandon Webb", "Miguel Cabrera", "Joe Smith"] * 5)
    double = ["García López", "Rivera Torres", "Cruz Ortiz", "Pérez Díaz", "Ramos Colón"]
    assert estimate(surname=double * 10).shares["Hispanic"] > 0.85
    assert chances(surname=["Webb, Brandon"] * 10) == pytest.approx(chances(surname=["Webb"] * 10))
