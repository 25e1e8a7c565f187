import pytest
from hypothesis import given
from hypothesis import strategies as st

from antnet.errors import AntnetError
from antnet.files.tables import format_table, read_table


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, ["path"], ["specimen", "latitude"])


@pytest.mark.parametrize(
    "text",
    [
        "path,specimen,latitude\na.jpg,007,-1.5\nb.jpg,NA,\n",
        "\ufeffPath;Specimen;LATITUDE\r\na.jpg;007;-1,5\r\nb.jpg;NA;\r\n",
        "My drawer, 2026\n\npath\tspecimen\tlatitude\n\t\t\na.jpg\t007\t-1.5\n\nb.jpg\tNA\n",
        'sep=,\n"path", "specimen" , latitude,,\r a.jpg , "007","-1,5",,\rb.jpg,NA,NA,,',
        'notes,latitude,specimen,path\n"two\nlines",\N{MINUS SIGN}1.5,007,a.jpg\n,,NA,b.jpg\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    rows = [(row["path"], row["specimen"], row.number("latitude")) for row in read(tmp_path, text)]
    assert rows == [("a.jpg", "007", -1.5), ("b.jpg", "NA", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,genus\na.jpg,Atta\n", "header row that names: path"),
        ("path,specimen\ncafé.jpg,1\n".encode("cp1252"), "not UTF-8"),
        ("path,specimen,Specimen\na,1,2\n", "two columns named specimen"),
        ("path,latitude\na.jpg,1,5\n", "line 2: more cells than the header"),
        ('path,specimen\na.jpg,"1\nb.jpg,2\n', "unclosed quote"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(AntnetError, match=message):
        read(tmp_path, content)


def test_a_bad_number_names_its_line(tmp_path):
    with pytest.raises(AntnetError, match="line 3: the latitude '12 N'"):
        read(tmp_path, "path,latitude\na,1\nb,12 N\n")[1].number("latitude")


def test_written_text_is_never_a_formula():
    assert format_table(["a", "b", "c"], [["=1+1", "@x", -1.5]]) == "a,b,c\n'=1+1,'@x,-1.5\n"


@given(st.text("=+-@'\",; a0é", min_size=1).map(str.strip))
def test_written_text_reads_back(tmp_path_factory, text):
    rows = read(tmp_path_factory.getbasetemp(), format_table(["path", "specimen"], [["a", text]]))
    assert rows[0]["specimen"] == text


def test_joined_tables_and_codes_kept_as_text_read_as_the_clean_one(tmp_path):
    rows = read(tmp_path, 'path,specimen\na.jpg,="007"\npath,specimen\nb.jpg,"=""NA"""\n')
    assert [(row["path"], row["specimen"]) for row in rows] == [("a.jpg", "007"), ("b.jpg", "NA")]


@pytest.mark.parametrize(
    "text", ["Atta\nEciton\n", '\ufeffAtta;;\r\n;;\r\n"Eciton";;', ",Atta\n,Eciton"]
)
def test_a_list_may_come_from_a_spreadsheet(tmp_path, text):
    (tmp_path / "list").write_bytes(text.encode())
    rows = read_table(tmp_path / "list", ["genus"], may_be_a_list=True)
    assert [row["genus"] for row in rows if row["genus"]] == ["Atta", "Eciton"]
