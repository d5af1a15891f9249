import re

import numpy as np
import pytest

from edgeshm.common.errors import InputError
from edgeshm.common.limits import MAX_CHANNELS

VALUES = np.random.default_rng(0).normal(size=(30, 2)).round(4)
BODY = "".join(f"{x},{y}\n" for x, y in VALUES)
CLEAN = "x,y\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "pipes": CLEAN.replace(",", " | "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "blanks and decimal commas": EUROPEAN.replace(";", " "),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "title": "Fan test, 3 March 2024\nRate,200\n\n" + CLEAN,
    "padded title": "Fan test,\n,\n" + CLEAN,
    "savetxt header": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,\n", 9) + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "counter": "sample,x,y\n" + "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(VALUES, 7)),
    "pandas index": ",x,y\n" + "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(VALUES)),
    "comments": "x,y,comment\n" + BODY.replace("\n", ',"a, b"\n', 2).replace("\n", ",\n"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(load, save, name):
    (record,) = load(save(SAME[name], "essai é 1.CSV"), rate=200)
    assert record.layout.names == ["x", "y"]
    np.testing.assert_array_equal(record.values, VALUES.T)


@pytest.mark.parametrize("head", ["", "My test\n", "# rig 3, left, top\n", "0,1\n"])
def test_no_header(load, save, head):
    (record,) = load(save(head + BODY), rate=200)
    assert record.layout.names == ["ch1", "ch2"]
    np.testing.assert_array_equal(record.values, VALUES.T)


@pytest.mark.parametrize(
    "head", ["x (g),y [m/s²]", "x\uff08g\uff09,y [m/s²]", "x,y\ng,m/s²", "Title,a\nx,y\n[g],(m/s²)"]
)
def test_units_are_kept_and_values_are_not_scaled(load, save, head):
    (record,) = load(save(f"{head}\n{BODY}"), rate=200)
    assert [(c.name, c.unit) for c in record.layout.channels] == [("x", "g"), ("y", "m/s²")]
    np.testing.assert_array_equal(record.values, VALUES.T)


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.6f}", "{:+.3E}"])
def test_numbers_are_rounded_as_python_rounds_them(load, save, form):
    random = np.random.default_rng(1)
    span = 8 if form.endswith("f}") else 250
    numbers = random.normal(size=20000) * 10.0 ** random.integers(-span, span, 20000)
    cells = [form.format(number) for number in numbers.tolist()]
    (record,) = load(save("\n".join(cells)), rate=1)
    np.testing.assert_array_equal(record.values[0], [float(cell) for cell in cells])


@pytest.mark.parametrize("line", [1, 2, 17, 30])
@pytest.mark.parametrize(
    "row", ["0.5,nan", "0.5,", "0.5", "0.5,0.6,0.7", "0.5,1e999", "0.5,0.6x", "0.5,1e", "#DIV/0!,0.5"]
)
@pytest.mark.parametrize("head", ["", "x,y\n"])
def test_a_bad_row_is_reported_with_its_line(load, save, head, line, row):
    lines = BODY.splitlines()
    lines[line - 1] = row
    with pytest.raises(InputError, match=rf"a\.csv, line {line + bool(head)}: "):
        load(save(head + "\n".join(lines)), rate=200)


def test_line_numbers_hold_across_blocks(load, save, small_blocks):
    with pytest.raises(InputError, match=r"line 6202: column 'y' holds 'NaN'"):
        load(save("x,y\n" + (BODY + "\n") * 200 + "1,NaN\n"), rate=200)


def test_one_column_with_decimal_commas(load, save):
    assert load(save("acc\n1,5\n2,25\n"), rate=1)[0].values.tolist() == [[1.5, 2.25]]
    assert load(save("-0,5\n2,05\n"), rate=1)[0].values.tolist() == [[-0.5, 2.05]]
    with pytest.raises(InputError, match="one number or two"):
        load(save("1,5\n2,25\n"), rate=1)
    assert load(save("1,5\n2,25\n"), rate=1, decimal=".")[0].values.tolist() == [[1, 2], [5, 25]]


def test_thousands_separators_are_not_taken_for_decimals(load, save):
    with pytest.raises(InputError, match="thousands"):
        load(save("x\ty\n" + "1,234\t987\n" * 9), rate=1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_can_be_given(load, save, encoding):
    file = save("x (m/s²),y\n" + BODY, encoding=encoding)
    with pytest.raises(InputError, match="--encoding"):
        load(file, rate=1)
    assert load(file, rate=1, encoding=encoding)[0].layout.channels[0].unit == "m/s²"


def test_files_of_one_import_may_be_saved_differently(load, save):
    files = [save(text, f"{n}.csv") for n, text in enumerate([CLEAN, EUROPEAN, *SAME.values()])]
    for record in load(files, rate=200):
        np.testing.assert_array_equal(record.values, VALUES.T)


def test_too_many_columns(load, save):
    with pytest.raises(InputError, match="past the limit"):
        load(save((",".join(["0.5"] * (MAX_CHANNELS + 1)) + "\n") * 3), rate=1)
