import pytest

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.references import Reference, read_references


@pytest.fixture
def read_table(tmp_path):
    def read_content(content):
        path = tmp_path / "best.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_references(path)

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        "instance,cost\nKöln,1234.5\n007,20\n",
        "Records 2024\r\n\r\nName;Source;Best known\r\nKöln;us;1.234,5\r\n007;;20\r\n".encode(
            "cp1252"
        ),
        'BKS (km),File name\n"1,234.5",Köln\n20,007\n,unsolved\n20,007\n'.encode("utf-16"),
        "Instance Objective\nKöln 1234.5\n# a comment with 3 words\n007 20\nunsolved -",
    ],
)
def test_equivalent_tables_give_the_same_costs(read_table, content):
    assert read_table(content) == {"Köln": Reference(1234.5), "007": Reference(20)}


def test_comma_after_a_space_separator_is_a_decimal_mark(read_table):
    assert read_table("instance;cost\na;6 655,548\n") == {"a": Reference(6655.548)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,1\nb,2\n", "there is no header"),
        ("instance,cost,best\na,1,2\n", "'cost', 'best' may each be the cost"),
        ("instance,cost\na,1\na,2\n", "line 3: 'a' is repeated"),
        ("instance,cost\na,1,5\n", "line 2 has more cells"),
        ("instance;cost\na;1.234\n", "may mean 1234"),
        ("instance,cost\na,0\nb,x\n,3\n", r"line 2: the cost is '0'.*\n.*line 3.*\n.*line 4"),
    ],
)
def test_invalid_table_error_names_the_cause(read_table, content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)
