import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError
from navcore.errors import collect_warnings
from navcore.io.tables.reader import MAX_BYTES
from navcore.io.text import decoded, read_text

WESTERN = ["Müller", "Café", "25 °C", "Sant Julià de Lòria", "Åre, Malmö", "São João", "5 €", "m²"]
WESTERN += ["Gießen", "Hyvinkää", "Añón", "Äänekoski"]
CYRILLIC = ["Москва", "Склад, Магазин", "Київ, Львів", "София", "СКЛАД 1", "ул. Ленина 5", "Уфа"]


def read(folder, data):
    (folder / "t.csv").write_bytes(data)
    with collect_warnings() as warnings:
        return read_text(folder / "t.csv", MAX_BYTES), warnings


@pytest.mark.parametrize(
    ("name", "page"), [(name, 1252) for name in WESTERN] + [(name, 1251) for name in CYRILLIC]
)
def test_a_code_page_is_recognised_and_named(tmp_path, name, page):
    table = f"name;x;y\n{name};1;2\n"
    text, (warning,) = read(tmp_path, table.encode(f"cp{page}"))
    assert text == table
    assert f"read as Windows-{page}" in warning


@pytest.mark.parametrize("name", WESTERN)
def test_one_accent_in_a_long_table_stays_western(tmp_path, name):
    table = "1,2,a\n" * 900 + f"1,2,{name}\n" + "3,4,b\n" * 2000
    assert read(tmp_path, table.encode("cp1252"))[0] == table


@pytest.mark.parametrize("name", CYRILLIC)
def test_one_cyrillic_name_in_a_long_table_is_found(tmp_path, name):
    table = "1,2,a\n" * 900 + f"1,2,{name}\n" + "3,4,b\n" * 2000
    assert read(tmp_path, table.encode("cp1251"))[0] == table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_unicode_is_read_without_a_word(tmp_path, encoding):
    for name in [*WESTERN, *CYRILLIC, "plain", "東京"]:
        data = f"name,x,y\r\n{name},1,2\r\n".encode(encoding)
        assert read(tmp_path, data) == (f"name,x,y\n{name},1,2\n", [])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_never_taken_for_anything_else(text):
    assert str(decoded(text.encode())) == text


@pytest.mark.parametrize("data", [b"II*\0\x08\0\0\0\0\0", b"x,y\n1,2\n\0"])
def test_what_is_not_text_is_refused(tmp_path, data):
    with pytest.raises(InputError, match="not a text file"):
        read(tmp_path, data)
