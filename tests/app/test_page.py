"""The page in Chromium, from a file to the downloads."""

import csv
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from tests.app.driving import Analyst, counts, write_people

HIRES = {"F,Hired": 20, "F,Rejected": 80, "M,Hired": 50, "M,Rejected": 50}


def choose_hires(analyst, name="hires.csv", rows=HIRES):
    analyst.give(write_people(name, "sex,status", rows))
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of decisions", "status")
    analyst.tick("Means selected: Hired")


def test_who_was_selected_from_a_workbook_with_sheets_titles_spellings_and_ages(analyst):
    people = [("Female", 30, "Hired")] * 15 + [("F", 50, "Hired")] * 5 + [("female", 50, "Rejected")] * 80
    people += [("Male", 30, "Hired")] * 50 + [("M", 40, "Rejected")] * 50
    people += [("Declined", 30, "Hired")] * 7 + [("Male", 30, "Withdrew")] * 9
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, rows in {"2025": people[::2], "2026": people}.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate([["Applicants"], [], ["Sex", "Age", "Status"], *rows]):
                sheet.write_row(at, 0, row)
    analyst.give("book.xlsx")
    analyst.press('Use "2026"')
    assert analyst.page.locator(".rows tr").first.inner_text().split() == ["Sex", "Age", "Status"]
    analyst.pick("Compare people by, 1", "Sex")
    assert analyst.page.locator(".values tbody tr").first.inner_text().split() == ["female", "95"]
    analyst.tick("One group: F", "One group: female")
    analyst.type("Name of the group", "Women")
    analyst.press("Make them one group")
    analyst.tick("One group: M", "One group: Male", "Unknown: Declined")
    analyst.pick("Compare people by, 2", "Age")
    analyst.type("Cut into bands at", "40")
    analyst.pick("Column of decisions", "Status")
    analyst.tick("Means selected: Hired", "Unknown: Withdrew")
    analyst.audit()
    assert "Fail." in analyst.report
    figures = analyst.figures()
    assert counts(figures) == {"Male": (50, 100), "Women": (20, 100)}
    assert counts(figures, 1) == {"under 40": (72, 72), "40 and over": (5, 135)}
    assert "0.400" in analyst.download("Web page").read_text("utf-8")
    assert "0.400" in analyst.download("Markdown").read_text("utf-8")
    sheets = openpyxl.load_workbook(analyst.download("Excel"))
    assert any("Women" in row for sheet in sheets for row in sheet.values)


def test_a_funnel_is_put_in_order_by_keyboard_in_a_narrow_window(analyst):
    page = analyst.page
    page.set_viewport_size({"width": 380, "height": 700})
    rows = {"F,Applied": 50, "F,Screened": 40, "F,Hired": 10, "M,Applied": 50, "M,Screened": 20, "M,Hired": 30}
    analyst.give(write_people("funnel.csv", "sex,reached", rows | {"M,Withdrew": 4}))

    def keys(*pressed):
        for key in pressed:
            page.keyboard.press(key)
            analyst.wait()

    def tab_to(label):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.get_by_label(label, exact=True).and_(page.locator(":focus")).count():
                return
        pytest.fail(f"Tab never reaches {label}")

    tab_to("Who was selected")
    keys("ArrowDown", "Tab", "s")
    tab_to("Column of the last stage")
    keys("r", "Tab", "H", "Tab", "Tab", "Tab", "A", "Tab", "Tab", "Tab", "S")
    page.get_by_label("Move Hired down").focus()
    keys("Enter", "Enter")
    assert page.inner_text("#spoken") == "Hired is number 3 of 3."
    tab_to("No stage: Withdrew")
    keys("Space")
    page.focus("#run")
    keys("Enter")
    assert page.get_attribute(":focus", "aria-label") == "The report"
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert "--stages Applied --stages Screened --stages Hired" in page.text_content("#command")
    assert counts(analyst.figures()) == {"F": (10, 100), "M": (30, 100)}


def test_local_law_144_from_a_table_of_counts_with_a_question(analyst):
    rows = ["F,White,20,100", "M,White,40,100", "F,Black,10,100", "M,Black,30,100", "F,NA,3,30"]
    analyst.give(write_people("counts.csv", "sex,race,hired,applied", dict.fromkeys(rows, 1)))
    analyst.tick("Local Law 144", "Each row counts people: so many out of so many")
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Compare people by, 2", "race")
    analyst.pick("Column of how many were selected", "hired")
    analyst.pick("Column of how many were considered", "applied")
    analyst.type("Date of the audit", "1 May 2026")
    analyst.audit()
    assert '"NA" in "race"' in analyst.page.inner_text("#question")
    analyst.press("The category is unknown")
    assert analyst.field("Unknown: NA").is_checked()
    assert all(words in analyst.report for words in ("Local Law 144", "1 May 2026"))
    figures = analyst.figures()
    assert counts(figures, 1) == {"Black": (40, 200), "White": (60, 200)}
    assert (figures["attributes"][1]["unknown"], figures["verdict"]) == (30, None)


@pytest.mark.parametrize(
    ("answer", "expected"), [("None of them was selected", (20, 150)), ("The number is unknown", (20, 100))]
)
def test_a_pivot_tables_blank_count_gets_a_question(analyst, answer, expected):
    rows = ["F,a,20,100", "F,b,,50", "M,a,40,100"]
    analyst.give(write_people("counts.csv", "sex,site,hired,applied", dict.fromkeys(rows, 1)))
    analyst.tick("Each row counts people: so many out of so many")
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of how many were selected", "hired")
    analyst.pick("Column of how many were considered", "applied")
    analyst.audit()
    analyst.press(answer)
    assert counts(analyst.figures(), 0) == {"F": expected, "M": (40, 100)}


def test_a_bonus_is_added_to_basic_pay(analyst):
    analyst.give(write_people("pay.csv", "sex,basic,bonus", {"F,100,": 10, "F,110,10": 10, "M,100,30": 10}))
    analyst.tick("Pay")
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of pay", "basic")
    analyst.pick("Column of bonuses and other variable pay", "bonus")
    analyst.tick("The column of pay is basic pay, so add the variable pay to it")
    analyst.audit()
    assert [group["mean"]["value"] for group in analyst.figures()["attributes"][0]["groups"]] == [110, 130]


def test_pay_with_a_word_among_thousands_of_amounts(analyst):
    women = {f"F,{1 + n % 2},{30_000 + n}": 1 for n in range(1_501)}
    men = {f"M,{1 + n % 2},{40_000 + n}": 1 for n in range(1_501)}
    analyst.give(write_people("pay.csv", "sex,grade,salary", women | men | {"M,1,tbd": 3, "F,1,-1": 2}))
    analyst.tick("Pay")
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of pay", "salary")
    analyst.pick("Allow for, 1", "grade")
    analyst.audit()
    assert 'holds "tbd"' in analyst.beside("Column of pay")
    analyst.tick("Unknown: tbd")
    analyst.type("Find a value", "-1")
    analyst.tick("Unknown: -1")
    analyst.audit()
    women, men = analyst.figures()["attributes"][0]["groups"]
    assert (women["n"], women["mean"]["value"], men["mean"]["value"]) == pytest.approx((1_501, 30_750, 40_750))


def test_a_mistake_stands_beside_its_field_and_a_setting_changes_without_starting_again(analyst):
    rows = {f"A{n},{'FM'[n % 2]},{'Hired' if n % 6 < 1 or n % 2 else 'Rejected'},2": 1 for n in range(60)}
    analyst.give(write_people("people.csv", "id,sex,status,n", rows))
    analyst.audit()
    assert "Choose one" in analyst.beside("Column of decisions")
    assert analyst.field("Compare people by, 1").and_(analyst.page.locator(":focus[aria-invalid]")).count()
    analyst.pick("Compare people by, 1", "id")
    assert "column of IDs" in analyst.page.inner_text(".card")
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of decisions", "status")
    analyst.audit()
    assert "It is not clear which is positive" in analyst.beside("Column of decisions")
    analyst.tick("Means selected: Hired")
    for typed, said in {"80%": "not a plain number", "80": "at most 1"}.items():
        analyst.type("Lowest acceptable impact ratio", typed)
        analyst.audit()
        assert said in analyst.beside("Lowest acceptable impact ratio")
    analyst.type("Lowest acceptable impact ratio", "0.1")
    analyst.tick("Pay", "Who was selected")
    analyst.audit()
    assert "about 60 people" in analyst.report
    analyst.pick("Column of how many people each row is", "n")
    assert "changed a setting" in analyst.page.inner_text("#stale")
    analyst.page.evaluate("scrollTo(0, 1200)")
    assert (analyst.page.evaluate("scrollY"), analyst.page.locator("#stale").bounding_box()["y"] > 0) == (1200, True)
    analyst.audit()
    assert (analyst.page.locator("#stale").count(), "about 120 people" in analyst.report) == (0, True)
    controls = "[...document.querySelectorAll('input:not([type=hidden]), select, textarea')]"
    assert analyst.page.evaluate(f"{controls}.filter(each => !each.labels.length && !each.ariaLabel).length") == 0
    ids = analyst.page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids))


def test_last_years_options_are_explained_where_they_do_not_fit_and_none_is_lost(analyst, tmp_path):
    write_people("elsewhere.csv", "Sex,status,site", {"F,Hired,A": 1, "M,Rejected,A": 1})
    Path("old.toml").write_text(f"""
        files = ['{tmp_path / "elsewhere.csv"}']
        report = ['{tmp_path / "written.html"}']
        json = '{tmp_path / "written.json"}'
        sensitive = ["Sex"]
        decision = "status"
        positive = ["Hired"]
        merge = {{ Sex = {{ W = "F" }} }}
        missing = ["Sex=Declined"]
        limits = {{ impact_ratio = 0.8, demographic_parity = 0.1 }}
        adverse = false
        confidense = 0.9
        action = 1
    """)
    rows = {"F,Offer": 15, "W,Offer": 5, "F,Rejected": 80, "M,Offer": 50, "M,Rejected": 50}
    analyst.give(write_people("new.csv", "Gender,status", rows))
    analyst.give("old.toml", "Load saved options")
    assert '"files", "report" and "json"' in analyst.page.inner_text("#notice")
    assert 'no column "Sex"' in analyst.beside("Compare people by, 1")
    assert "Means selected: Hired" in analyst.beside("Column of decisions")
    assert 'Did you mean "confidence"' in analyst.page.inner_text("#trouble")
    analyst.pick("Compare people by, 1", "Gender")
    assert '"Declined", which this column does not hold' in analyst.page.inner_text("#settings")
    analyst.tick("Means selected: Hired", "action = 1", "confidense = 0.9", "Means selected: Offer", to=None)
    analyst.audit()
    figures = analyst.figures()
    assert counts(figures) == {"F": (20, 100), "M": (50, 100)}
    assert figures["attributes"][0]["gaps"]["demographic_parity"]["limit"] == 0.1
    assert list(tmp_path.glob("written.*")) == []

    # The options that the page gave fit the same file with no complaint.
    command = analyst.page.text_content("#command")
    analyst.give("new-options.toml", "Load saved options")
    assert analyst.page.locator("#stale, [data-mistake]").count() == 0
    analyst.give(write_people("newer.csv", "Gender,status", rows | {"M,Offer": 10}), "Choose another file")
    analyst.audit()
    assert analyst.page.text_content("#command") == command.replace("new.csv", "newer.csv")


def test_text_from_a_file_stays_text(analyst):
    column, name = 'Sex (1=M) <img src=x onerror="alert(1)">', "-$(touch made) <b>&'.csv"
    odd, unknown, yes = "</td><script>alert(2)</script>", "`touch made`; a=b", '-"$HOME" \\ {{7*7}}'
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        rows = [(odd, yes), (odd, "no"), ("plain", yes), ("plain", yes), (unknown, "no")]
        csv.writer(file).writerows([(column, "--json"), *rows * 10])
    analyst.give(name)
    analyst.pick("Compare people by, 1", column)
    analyst.pick("Column of decisions", "--json")
    analyst.tick(f"Unknown: {unknown}", f"Means selected: {yes}")
    analyst.pick("Compare the others with", odd)
    analyst.audit()
    assert (analyst.page.inner_text("h1"), odd in analyst.report) == (name, True)
    assert analyst.page.locator("main img, main script, main b").count() == 0
    assert counts(analyst.figures()) == {odd: (10, 20), "plain": (20, 20)}


def test_two_tabs_do_not_mix_even_if_one_is_a_copy_of_the_other(analyst, server, run):
    choose_hires(analyst)
    other, copy = (Analyst(analyst.page.context.new_page(), server.address, run) for _ in range(2))
    choose_hires(other, rows=HIRES | {"M,Hired": 150})
    copy.page.goto(analyst.page.url)
    copy.tick("Means selected: Hired", "Means selected: Rejected", to=None)
    analyst.audit()
    other.audit()
    assert "about 300 people" in other.report
    copy.page.reload()
    assert (copy.field("Means selected: Rejected").is_checked(), copy.page.locator("#report").count()) == (True, 0)
    analyst.page.reload()
    assert all(words in analyst.report for words in ("about 200 people", '"status" is "Hired"'))


def test_long_work_shows_progress_and_can_be_cancelled(analyst, server):
    rows = {f"{sex},{status},{job}": 1 for sex in "FM" for status in ("yes", "no") for job in range(15_000)}
    analyst.give(write_people("jobs.csv", "sex,hired,job", rows))
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of decisions", "hired")
    analyst.pick("Also audit each, 1", "job")
    analyst.page.click("#run")
    analyst.page.get_by_role("progressbar", name="Running the audit").wait_for()
    analyst.press("Cancel")
    assert "cancelled" in analyst.page.inner_text("#result")
    assert server.children() == []
    analyst.pick("Also audit each, 1", "")
    analyst.audit()
    assert "about 60,000 people" in analyst.report


def test_a_file_that_cannot_be_read_says_why(analyst):
    with Path("huge.csv").open("wb") as file:
        file.truncate(40_000_001)
    assert "up to 40 MB" in analyst.beside("Choose a file")
    analyst.field("Choose a file").set_input_files("huge.csv")
    assert "over the limit of 40 MB" in analyst.beside("Choose a file")
    files = {
        "empty.csv": (b"", "is empty"),
        "letter.txt": (b"Dear all\nPlease find it attached\n", "does not look like a table"),
        "scan.pdf": (b"%PDF-1.7", "a format that is not read"),
        "broken.xlsx": (b"PK\x03\x04", "cannot be read as a workbook"),
        "latin.csv": ("sexe;résultat\nF;oui\nH;non\n".encode("cp1252"), "is not UTF-8"),
    }
    for at, (name, (content, why)) in enumerate(files.items()):
        Path(name).write_bytes(content)
        analyst.give(name, "Choose another file" if at else "Choose a file")
        assert why in analyst.page.inner_text("#trouble")
    analyst.pick("Text encoding", "cp1252")
    assert "résultat" in analyst.page.inner_text(".rows")
    analyst.give("letter.txt", "Load saved options")
    assert '"letter.txt" is not valid TOML' in analyst.beside("Load saved options")


def test_a_file_with_no_header_gets_names(analyst):
    analyst.give(write_people("bare.csv", "F,Hired", HIRES))
    analyst.press("Yes, name each column in order")
    analyst.type("Names for the columns", "sex, status")
    analyst.pick("Compare people by, 1", "sex")
    analyst.pick("Column of decisions", "status")
    analyst.tick("Means selected: Hired")
    analyst.audit()
    assert counts(analyst.figures()) == {"F": (21, 101), "M": (50, 100)}


def test_an_example_runs_as_it_is(analyst):
    with analyst.page.expect_navigation():
        analyst.page.get_by_role("button", name="900 made-up employees").click()
    analyst.wait()
    analyst.audit()
    assert "Made-up data" in analyst.report
    assert len(analyst.download("Download this example").read_text().splitlines()) == 901
