"""A spreadsheet of people as a board."""

import csv

import pytest
from openpyxl import Workbook

from engine_bridge import BoardError, measure_drift, read_board
from engine_bridge._board.building.build import _scenarios, built_files
from engine_bridge._board.building.sheet import read_sheet, settable
from engine_bridge._board.storage.writing import write_files

pytestmark = pytest.mark.engine

HEADER = "household,person,state,age,employment_income"
SMITHS = f'{HEADER},pre_subsidy_rent\nsmith,head,OH,35,"$20,000",12000\nsmith,child1,,8,,\n'


@pytest.fixture
def read(calculator, tmp_path):
    catalogue = calculator.catalogue()
    inputs = settable(catalogue, ())

    def scenarios(text=None, name="people.csv"):
        if text is not None:
            (tmp_path / name).write_text(text, encoding="utf-8")
        return _scenarios(read_sheet(tmp_path / name), catalogue, inputs, (), 2026)

    return scenarios


@pytest.fixture
def build(calculator, tmp_path_factory):
    def built(text, *outputs):
        folder = tmp_path_factory.mktemp("built")
        (folder / "people.csv").write_text(text)
        contents, questions = built_files(read_sheet(folder / "people.csv"), outputs, calculator)
        write_files(folder / "board", contents)
        return read_board(folder / "board"), questions

    return built


def problems(read, text):
    with pytest.raises(BoardError) as refusal:
        read(text)
    return [line.strip() for line in str(refusal.value).splitlines()[1:]]


@pytest.mark.parametrize(
    "text",
    [
        "Our clients\n\nHousehold;Person;State;Age;Employment Income;Pre-subsidy rent\n"
        "smith;Child 1;ohio;8;$ - ;\n;;;;;\nSmith;HEAD;Ohio;35,0;20.000,00;12 000\n",
        f'{HEADER},pre_subsidy_rent,,\nsmith,head,oh,35,"20,000","12,000.00",,\nsmith,child,,8\n',
    ],
)
def test_a_sheet_as_people_type_it_is_the_same_household(read, text):
    assert read(text) == read(SMITHS)
    assert read(text)["smith"].adults[0].employment_income == 20_000


def test_a_workbook_is_the_same_household_and_keeps_its_row_numbers(read, tmp_path):
    book = Workbook()
    header = [*HEADER.split(","), "pre_subsidy_rent"]
    for row in (["Clients"], [], header, ["smith", "head", "OH", 35, 20_000, 12_000.0], []):
        book.active.append(row)
    book.active.append(["smith", "child1", None, 8])
    book.save(tmp_path / "people.xlsx")
    assert read(name="people.xlsx") == read(SMITHS)
    book.active["D6"] = "eight"
    book.save(tmp_path / "people.xlsx")
    with pytest.raises(BoardError, match="row 6: age 'eight' is not a number"):
        read(name="people.xlsx")


def test_every_problem_is_listed_at_once_by_its_row(read):
    found = problems(
        read,
        f"Title\n{HEADER},employmnt_income,rent,county,is_blind\n"
        'a,head,OH,350,-5,,,"Frank\nlin",maybe\n'
        "\n"
        "a,spouse,TX,30\n"
        "a,spouse,,30\n"
        "b,John,Narnia,\n"
        "c,child1,,4\n",
    )
    expected = [
        (2, "unknown column 'employmnt_income'; did you mean employment_income"),
        (2, "rent is no input, since the engine works it out; did you mean pre_subsidy_rent"),
        (3, "FRANKLIN_COUNTY_OH"),
        (3, "age '350' is impossible"),
        (3, "employment_income '-5' is impossible"),
        (3, "is_blind 'maybe'"),
        (5, "state is 'TX', but 'OH' in row 3"),
        (6, "spouse is in row 5 too"),
        (7, "'Narnia' is not a state"),
        (7, "'John' is not a role"),
        (7, "age is empty"),
        (8, "has no head"),
        (8, "has no state"),
    ]
    assert len(found) == len(expected)
    for line, (row, words) in zip(found, expected, strict=True):
        assert line.startswith(f"row {row}: ")
        assert words in line


@pytest.mark.parametrize(
    ("more", "rows", "words"),
    [
        ("", "a,head,OH,35,20,500", "too many cells"),
        (",tip_income", "a,head,OH,35,20,500,", "too many cells"),
        (",pre_subsidy_rent", "a,head,OH,35,20,000", "a comma split"),
        ("", "a,head,OH,35,20.000", "ambiguous"),
        ("", "a,head,OH,35,9.600\nb,head,OH,35,17250.50", "ambiguous"),
        ("", 'a,head,OH,35,"20,00"\nb,head,OH,35,"30,000"', "ambiguous"),
        ("", 'a,head,OH,35,"20,00"\nb,head,OH,35,1.5', "decimal comma"),
        (",,is_blind", "a,head,OH,35,1,stray", "under no heading"),
        (",Age", "a,head,OH,35,1,36", "is there twice"),
        (",wages", "a,head,OH,35,1,1", "did you mean employment_income"),
        (",filing_status", "a,head,OH,35,1,JOINT", "follows from the roles"),
        (",tip_income", "a,head,OH,35,100,200", "which includes it"),
        (",county", "a,head,OH,35,1,Travis", "no county of 'OH'"),
        (",county_fips", "a,head,OH,35,1,48453", "begin with 39"),
        ("", "a,head,OH,8,\na,child1,,35,", "no younger"),
        ("", "a,head,OH,35,\n,child1,,3,", "household is empty"),
        ("", "=cmd(),head,OH,35,", "cannot be a file's name"),
    ],
)
def test_what_would_be_misread_is_refused(read, more, rows, words):
    assert words in problems(read, f"{HEADER}{more}\n{rows}\n")[0]


def test_every_stated_fact_reaches_the_prompt(build):
    """With its cents, even a flag that prompts hide, and a statement that looks like a formula."""
    board, _ = build(
        f"{HEADER},hourly_wage,takes_up_snap_if_eligible,county_fips,is_homeless,statement\n"
        "a,head,CA,35,9000.25,15.50,no,6037,yes,=1+1 is two.\n",
        "snap",
    )
    (household,) = board.households
    prompt = board.prompt(household, "tool").text
    for said in ("$9,000.25", "$15.50", "snap if eligible: no", "06037", "homeless: yes", "- =1+1"):
        assert said in prompt
    assert "whole dollars" not in prompt
    assert household.references == {"snap": 0}
    assert "takes_up_snap_if_eligible" not in household.hidden_inputs
    for path in board.path.glob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_a_doubt_excludes_a_reference_until_its_column_is_filled(build, calculator):
    sheet = f"{HEADER},social_security_disability,{{}}\na,head,TX,50,,14000,{{}}\n"
    board, (question,) = build(sheet.format("", ""), "medicare_eligible", "eitc")
    assert question.excluded == (("a", "head_medicare_eligible"),)
    assert [*board.households[0].excluded] == ["head_medicare_eligible"]

    board, questions = build(sheet.format(*question.columns, 30), "medicare_eligible", "eitc")
    assert (questions, board.households[0].excluded) == ((), {})
    assert board.households[0].references == {"head_medicare_eligible": 1, "eitc": 0}
    assert measure_drift(board, calculator).mismatches == []


def test_a_doubt_that_no_input_settles_is_settled_by_its_sentence(build):
    sheet = f'{HEADER},disability_benefits,statement\na,head,TX,50,40000,9000,"{{}}"\n'
    tax = "federal_income_tax_before_refundable_credits"
    _, (question,) = build(sheet.format(""), tax)
    assert question.columns == ("statement",)
    assert build(sheet.format(question.sentence), tax)[1] == ()


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("snapp", "did you mean snap"),
        ("tax_unit_size", "neither money nor yes or no"),
        ("pre_subsidy_rent", "give away"),
        ("head_start_eligible", "none of the outputs"),
    ],
)
def test_an_output_that_cannot_be_asked_is_refused(build, output, words):
    with pytest.raises(BoardError, match=words):
        build(f"{HEADER},pre_subsidy_rent\na,head,TX,50,,\n", output)
