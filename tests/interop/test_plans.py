"""Cabling plans as spreadsheets save them, plans that discover writes, and files on standard input."""

import csv
import io
import json
import subprocess
import zipfile

import pytest

from iblab import IBX

FABRIC = "sim:fattree:4"


def ibx(*arguments, stdin=b""):
    return subprocess.run([IBX, *map(str, arguments)], input=stdin, capture_output=True, timeout=60)


def check(plan, *arguments, via=FABRIC, stdin=b""):
    return ibx("check", "--via", via, "--baseline", plan, "--json", *arguments, stdin=stdin)


def findings(result):
    assert result.stdout, result.stderr
    return [finding for fabric in json.loads(result.stdout)["fabrics"] for finding in fabric["findings"]]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


@pytest.fixture(scope="module")
def rows():
    """The fabric's plan with two cables swapped, and numbers as numbers."""
    written = ibx("discover", "--via", FABRIC, "--format", "csv").stdout.decode()
    table = [[int(cell) if cell.isdigit() else cell for cell in row[:5]] for row in csv.reader(io.StringIO(written))]
    table[1][1], table[2][1] = table[2][1], table[1][1]
    return table


@pytest.fixture(scope="module")
def expected(rows):
    found = findings(check("-", stdin=as_csv(rows)))
    assert found
    return found


@pytest.fixture
def openpyxl(require):
    require("/usr/lib/python3/dist-packages/openpyxl")
    return pytest.importorskip("openpyxl")


@pytest.fixture
def xlsxwriter(require):
    require("/usr/lib/python3/dist-packages/xlsxwriter")
    return pytest.importorskip("xlsxwriter")


@pytest.fixture
def workbook(openpyxl, tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, table in sheets.items():
            sheet = book.create_sheet(name)
            for row in table:
                sheet.append(row)
        book.save(tmp_path / "plan.xlsx")
        return tmp_path / "plan.xlsx"

    return save


@pytest.mark.parametrize("via", ["sim", "sim:xdr", FABRIC])
def test_a_fabric_agrees_with_the_plan_that_discover_writes(via):
    plan = ibx("discover", "--via", via, "--format", "csv").stdout
    with_plan, without = check("-", via=via, stdin=plan), ibx("check", "--via", via, "--json")
    assert [each["kind"] for each in findings(with_plan)] == [each["kind"] for each in findings(without)]


def test_a_node_cannot_put_a_formula_into_a_plan(tmp_path):
    topology = ibx("discover", "--via", FABRIC).stdout.replace(b"node00001", b"=1+1").replace(b"node00002", b"x;@A1")
    (tmp_path / "fabric").write_bytes(topology)
    plan = ibx("discover", "--from", "-", "--format", "csv", stdin=topology).stdout
    assert b"=1+1" in plan
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(plan.decode()), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert not findings(check("-", via=f"sim:{tmp_path / 'fabric'}", stdin=plan))


def test_the_only_sheet_with_cables_is_read(workbook, rows, expected):
    plan = workbook(Legend=[["Name", "Model"], ["leaf*", "QM9700"]], Cables=[["Hall 3"], [], *rows])
    assert findings(check(plan)) == expected
    piped = check("-", stdin=plan.read_bytes())
    assert findings(piped) == expected
    assert b"'Legend'" in piped.stderr


@pytest.mark.parametrize("inline_strings", [False, True])
def test_fonts_formulas_and_an_offset_change_nothing(xlsxwriter, tmp_path, rows, expected, inline_strings):
    with xlsxwriter.Workbook(tmp_path / "plan.xlsx", {"constant_memory": inline_strings}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.write_row(2, 1, rows[0])
        for place, (switch, port, *rest) in enumerate(rows[1:], 3):
            sheet.write_rich_string(place, 1, switch[:2], bold, switch[2:])
            sheet.write_formula(place, 2, f"={port}+0", None, port)
            sheet.write_row(place, 3, rest)
    assert findings(check(tmp_path / "plan.xlsx")) == expected


def test_a_merged_cell_names_the_switch_of_each_of_its_rows(openpyxl, workbook, rows, expected):
    plan = workbook(Cables=rows)
    book = openpyxl.load_workbook(plan)
    assert rows[1][0] == rows[3][0]
    book["Cables"].merge_cells("A2:A4")
    book.save(plan)
    assert findings(check(plan)) == expected


def test_several_sheets_with_cables_need_a_choice(workbook, rows, expected):
    plan = workbook(Left=rows[:9], Right=[rows[0], *rows[9:]], Old=[["a", 1, "b", 1]])
    refused = check(plan)
    assert not refused.stdout
    assert b"'Left', 'Right', 'Old'" in refused.stderr
    assert b"--sheet" in refused.stderr
    assert findings(check(plan, "--sheet", "left", "--sheet", "3")) == expected
    assert b"no sheet is called 'Middle'" in check(plan, "--sheet", "Middle").stderr


def test_columns_are_chosen_where_the_heading_is_ambiguous(workbook, rows, expected):
    heading = ["Switch", "pPort", "vPort", "Target", "Target port", "Rate"]
    plan = workbook(Cables=[heading, *([switch, 1, *rest] for switch, *rest in rows[1:])])
    assert b"three port columns" in check(plan).stderr
    assert findings(check(plan, "--columns", "Switch,vPort,D,5")) == expected


def test_a_row_with_an_unknown_label_is_unchecked_and_the_rest_is_used(rows, expected):
    result = ibx("check", "--via", FABRIC, "--baseline", "-", stdin=as_csv([*rows, ["agg0-0", "sw1p1", "n1", 1]]))
    assert f"standard input:{len(rows) + 1}: ".encode() in result.stdout
    assert findings(check("-", stdin=as_csv([*rows, ["agg0-0", "sw1p1", "n1", 1]]))) == expected


def test_a_number_under_hca_port_is_that_of_an_adapter():
    written = ibx("discover", "--via", "sim:xdr", "--format", "csv").stdout.decode()
    plan = [["Name", "HCA/Port", "Name", "Port"]]
    for switch, port, node, node_port, *_ in list(csv.reader(io.StringIO(written)))[1:]:
        host, _, adapter = node.partition(" mlx5_")
        plan.append([host, int(adapter) + 1 if adapter else node_port, switch, port])
    assert ["gpu01", 2] in [row[:2] for row in plan]
    assert check("-", via="sim:xdr", stdin=as_csv(plan)).returncode == 0
    swapped = [[host, 3 - number if host == "gpu01" else number, *rest] for host, number, *rest in plan]
    assert findings(check("-", via="sim:xdr", stdin=as_csv(swapped)))


def test_a_workbook_that_cannot_be_read_says_why(workbook, rows):
    assert b"plan.xlsx[Cables]:2: column 2 has a formula" in check(
        workbook(Cables=[rows[0], ["a", "=1+1", "b", 1]])).stderr
    whole = workbook(Cables=rows).read_bytes()
    assert b"cut off or damaged" in check("-", stdin=whole[:-30]).stderr
    assert b"save it as .xlsx" in check("-", stdin=b"\xd0\xcf\x11\xe0" + bytes(512)).stderr
    assert b"--baseline" in ibx("check", "--from", "-", stdin=whole).stderr


def test_the_unpacked_size_is_limited(workbook, rows, tmp_path):
    with zipfile.ZipFile(workbook(Cables=rows)) as plain, \
            zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as large:
        for name in plain.namelist():
            large.writestr(name, plain.read(name) + b" " * (129 << 20 if name.endswith("sheet2.xml") else 0))
    assert b"the limit is 128 MiB unpacked" in check(tmp_path / "large.xlsx").stderr


def test_standard_input_holds_one_file():
    topology = ibx("discover", "--via", FABRIC).stdout
    assert b"given twice" in ibx("check", "--from", "-", "--baseline", "-", stdin=topology).stderr
    assert b"standard input: " in ibx("check", "--from", "-").stderr
