"""CSV as spreadsheets save it, and the table commands."""

from datetime import time

import openpyxl
import pandas as pd
import pytest
from PIL import Image

from blobsmith import BlobsmithError, beta
from blobsmith.beta.tables.files import read_sheet, write_table
from blobsmith.beta.tables.imputation import fill_file
from blobsmith.beta.tables.notation import Notation, Symbols

CLEAN = pd.DataFrame({"town": ["Köln", "Oslo"], "share": [12.5, -3.0], "count": [1200, 7]})


def read_table(path, **how):
    sheet = read_sheet(path, **how)
    return sheet.rows, sheet.notation


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **how):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv", **how)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "town,share,count\nKöln,12.5,1200\nOslo,-3.0,7",
        "\ufefftown;share;count\r\nKöln;12,5;1200\r\nOslo;-3;7\r\n",
        "town\tshare\tcount\rKöln\t12.5\t1200\rOslo\t−3\t7\r",
        "sep=;\ntown;share;count\nKöln;12,5 %;1.200\nOslo;-3 %;7\n",
        'town,share,count\nKöln,12.5%,"1,200"\nOslo,-3%,7\n',
        'town,share,count\nKöln,"12,5",1200\nOslo,"-3,0",7\n',
        "town, share, count\n\nKöln , $12.50, 1200\n,,\nOslo, ($3.00), 7\n,,\n",
        "Report,,,\n\ntown,share,count,\nKöln,12.5,1200,\nOslo,-3,7,\nTotal,9.5,1207,\n",
        "town,share,count\nKöln,12.5,1200\nOslo,-3,7\nTotal,9.5,1207\nMean,4.7,603\nSource: us,,",
        ",town,share,count\n0,Köln,1.25E+01,1200\n1,Oslo,-3,7\n",
    ],
)
def test_a_saved_table_reads_like_a_clean_one(read, text):
    pd.testing.assert_frame_equal(read(text)[0], CLEAN)


def test_gaps_codes_and_dates(read):
    table, _ = read("n,land,zip,day\n1,NA,01067,2024-03-31\n#N/A,DE,01067,\n3,,01067,2024-04-02")
    assert table.n.equals(pd.Series([1, None, 3], dtype="Int64"))
    assert table.land[:2].tolist() == ["NA", "DE"]
    assert table.zip[0] == "01067"
    assert table.day[2] == pd.Timestamp(2024, 4, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a;b\n1.200;2\n3.400;5", "decimals or thousands"),
        ("a,b\n1,2\n3,4\nx,6", "line 4: 'x' in column 'a'"),
        ("a,b\n1%,2\n3%,4\n0.5,6", "lacks the others' %"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells"),
        ("0.5,2.5\n1,2", "add a row of names"),
        ("a,b\n" + "north,1\n" * 20 + "so\0uth,2", "line 22 holds a NUL"),
        ("a,b\n9:07,1\n10:14,2\n17:60,3", "'17:60' in column 'a' is not a time of day"),
        ("a,a\n1,2", "two columns"),
        ("a,b\n03/04/2024,1\n05/06/2024,2", "--dates day-first"),
        ("a,b\n5,1\n151.28 EUR,2\n7.10 EUR,3", "line 3: '151.28 EUR' in column 'a' is neither"),
        ("a,b\n184.84-,1\n22.46,2\n7.10-,3", "line 2: '184.84-' in column 'a' is neither"),
        ("a,b\n27/Jul/2024,1\n28/Jul/2024,2", "nor a date"),
        ('a,b\n"Sat, 27 Jul 2024",1\n"Sun, 28 Jul 2024",2', "nor a date"),
    ],
)
def test_an_unclear_table_names_the_cause(read, text, message):
    with pytest.raises(BlobsmithError, match=message):
        read(text)


def test_the_user_settles_the_decimal_mark(read):
    assert [read("a;b\n1.200;2", decimal=mark)[0].a[0] for mark in ".,"] == [1.2, 1200]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_gives_the_same_table(read, encoding):
    text = "town,share,count\nKöln,12.5,1200\nOslo,-3.0,7"
    table, notation = read(text, encoding)
    pd.testing.assert_frame_equal(table, CLEAN)
    assert notation.encoding == "utf-8-sig"


def test_a_workbook_gives_the_same_table(read, tmp_path):
    table = CLEAN.assign(
        day=pd.to_datetime(["2024-03-04", "2024-05-06"]),
        code=["007", "012"],
        sum=[0.1 + 0.2, 1.234],
        at=[time(9, 7), time(17, 0)],
    )
    book = openpyxl.Workbook()
    book.create_sheet("About", 0).append(["Exported on Monday"])
    for row in (["Survey"], [], [*table], *table.itertuples(index=False)):
        book["Sheet"].append([*row])
    book.save(tmp_path / "t.xlsx")
    expected = read(table.round({"sum": 9}).to_csv(index=False))[0]
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.xlsx")[0], expected)
    (tmp_path / "t.xlsx").write_bytes(b"PK")
    with pytest.raises(BlobsmithError, match="not a whole workbook"):
        read_table(tmp_path / "t.xlsx")


def test_a_table_is_written_as_it_was_spelt(read, tmp_path):
    text = "\ufeffa;b\r\n1,5 %;€2\r\n-0,25 %;€3\r\n"
    write_table(tmp_path / "out.csv", *read(text))
    assert (tmp_path / "out.csv").read_bytes() == text.encode()


def test_an_unlabelled_total_is_left_out(read):
    rows = [f"{n},{2 * n}" for n in (*range(1, 10), 45)]
    assert read("\n".join(["a,b", *rows]))[0].a.max() == 9


@pytest.mark.parametrize("strays", [(3, 9), (3,), (250, 260)])
def test_stray_quotes_swallow_no_rows(read, strays):
    words = [f'"Hi {n} there' if n in strays else f"w{n}" for n in range(max(strays) + 11)]
    table, _ = read("a\tb\n" + "".join(f"{word}\t{n % 13}\n" for n, word in enumerate(words)))
    assert table.a.tolist() == words


def test_a_late_quoted_cell_keeps_its_comma_and_its_lines(read):
    table, _ = read("a,b\n" + "x,1\n" * 300 + '"y, ""z""\nw",2\n')
    assert table.a.tolist()[-2:] == ["x", 'y, "z"\nw']


def test_a_power_is_text(read):
    assert read("a,b\n10²,１２\n10³,2\n10⁴,3")[0].to_numpy().tolist()[0] == ["10²", 12]
    with pytest.raises(BlobsmithError, match="'10²' in column 'a' is not a number"):
        read("a,b\n10²,1\n5,2\n6,3")


def test_imputation_changes_nothing_but_the_gaps(tmp_path, caplog):
    table = pd.DataFrame({"p": [1.5] * 12, "ok": [True, False] * 6, "k": 7})
    model = beta.fit(table, iterations=1)
    usual = Notation(decimal=",", symbols={"p": Symbols(after=" %")})
    description = model.description.model_copy(update={"notation": usual})
    lines = ["Survey;;;", ";p;ok;mine", "P1;{};True;+3", ";;;", "P2;{};False;{}", "Total;;;3"]
    (tmp_path / "in.csv").write_text("\n".join(lines).format("", "NA", "=1"))
    fill_file(tmp_path / "in.csv", tmp_path / "out.csv", description, model.impute, None)
    for line, added in ((1, ";k"), (2, ";7"), (4, ";7")):
        lines[line] += added
    expected = "\n".join(lines).format("1,5 %", "1,5 %", "'=1")
    assert (tmp_path / "out.csv").read_text().strip() == expected
    assert "took cells with 'NA' for empty" in caplog.text


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"=a": ["=1+1", "@x", "+x", "-x", "'=y", "fine"], "n": -1})
    write_table(tmp_path / "out.csv", table, Notation())
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["'=a"].tolist() == ["'=1+1", "'@x", "'+x", "'-x", "''=y", "fine"]
    assert read_table(tmp_path / "out.csv")[0].equals(table)


def test_fit_sample_and_fill_from_the_command_line(run, workspace):
    rows = [f"{n},{n % 10} %;{'ab'[n % 2]};{n}" for n in range(40)]
    (workspace / "t.csv").write_text("\n".join(["share;kind;id", *rows]))
    assert run("beta fit t.csv -o m --iterations 5 --drop id --bounds share=0,100")[0] == 0
    assert Image.open("m/columns.png").width > 300

    for name in ("new.csv", "new.parquet"):
        assert run("beta sample m -n 30 --steps 5 -o", name)[0] == 0
    drawn, notation = read_table(workspace / "new.csv")
    assert drawn.equals(pd.read_parquet("new.parquet"))
    assert (drawn.shape, notation.separator, notation.decimal) == ((30, 2), ";", ",")

    (workspace / "gaps.csv").write_text("share;kind;note\n1,5 %;;007\n;b;x\n")
    assert run("beta fill m gaps.csv -o full.csv --steps 5")[0] == 0
    _, first, second = (workspace / "full.csv").read_text().splitlines()
    assert first in ("1,5 %;a;007", "1,5 %;b;007")
    assert second.endswith(" %;b;x")

    for line, message in [
        ("beta fit t.csv -o m", "--overwrite"),
        ("beta sample m -n 3 -o new.csv", "--overwrite"),
        ("beta sample m -n 3 -o new.xlsx", ".parquet"),
        ("beta sample m -n 3 -o a.csv --label cat", "for images"),
        ("beta fill m gaps.csv -o a.csv --draws 8", "--by mean"),
        ("beta sample . -n 3 -o a.csv", "no model.safetensors"),
    ]:
        status, errors = run(line)
        assert status != 0
        assert message in errors[-1]
    assert run("beta fit t.csv -o m --iterations 2 --overwrite")[0] == 0


@pytest.mark.parametrize(
    ("cells", "how"),
    [
        (["03/04/2024", "03/25/2024"], {}),
        (["04/03/2024", "25/03/2024"], {}),
        (["04.03.2024", "05.03.2024"], {}),
        (["4/3/2024", "5/3/2024"], {"dates": "day-first"}),
        (['"Mar 4, 2024"', '"Mar 25, 2024"'], {}),
        (["45355", "45376"], {}),
    ],
)
def test_a_date_is_read_and_written_as_it_was_spelt(read, tmp_path, cells, how):
    text = "date,n\n" + "".join(f"{cell},1\n" for cell in cells)
    table, notation = read(text, **how)
    assert table.date[0] == pd.Timestamp(2024, 3, 4)
    write_table(tmp_path / "out.csv", table, notation)
    assert (tmp_path / "out.csv").read_text() == text


@pytest.mark.parametrize("zone", ["+02:00", " +0200", " UTC+02:00", " GMT+2"])
def test_a_time_keeps_its_zone(read, tmp_path, zone):
    text = f"seen,n\n2024-03-04 15:00{zone},1\n"
    table, notation = read(text)
    assert table.seen[0] == pd.Timestamp("2024-03-04 13:00Z")
    write_table(tmp_path / "out.csv", table, notation)
    assert (tmp_path / "out.csv").read_text() == text


def test_a_date_with_dots_starts_with_the_day_beside_one_that_does_not(read):
    assert read("us,eu\n03/25/2024,05.03.2024")[0].eu[0] == pd.Timestamp(2024, 3, 5)


def test_amounts_are_not_taken_for_dates(read):
    table, _ = read("amount due,steps per day,due\n15513,12515,45355")
    assert table.iloc[0].tolist() == [15513, 12515, pd.Timestamp(2024, 3, 4)]


def test_new_rows_keep_each_columns_meaning_and_spelling(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2023-11-20", periods=60, freq="2D")
    real = pd.DataFrame(
        {
            "shipped": days.strftime("%Y%m%d"),
            "version": ["1.1", "1.10", "1.2"] * 20,
            "dial": ["+44", "+1"] * 30,
            "seen": days.strftime("%Y-%m-%dT09:00:00+09:00")[::-1],
            "until": ["9999-12-31"] * 20 + [*days.strftime("%Y-%m-%d")[:40]],
        }
    )
    real.to_csv("t.csv", index=False)
    assert run("beta fit t.csv -o model --iterations 2")[0] == 0
    assert run("beta sample model -n 200 --steps 4 --given dial=+44 -o new.csv")[0] == 0
    new = pd.read_csv("new.csv", dtype=str)
    assert pd.to_datetime(new.shipped, format="%Y%m%d").between(days[0], days[-1]).all()
    assert set(new.version) == set(real.version)
    assert set(new.dial) == {"+44"}
    assert new.seen.str.endswith("T09:00:00+09:00").all()
    assert set(new.until.str[:4]) == {"2023", "2024", "9999"}
