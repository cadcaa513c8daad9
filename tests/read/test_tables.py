import bz2
import gzip
import io
import lzma

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import postsum
from postsum import limits
from postsum.read.text import source
from tests.support import FIXTURES, contents

zstd = pytest.importorskip(list(source._ARCHIVES.values())[-1])
CLEAN = {"größe": [1.5, -2.5, 1234.5], "b": [2, 3, 7]}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return contents(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "größe,b\r\n1.5,2\r\n-2.5,3\r\n1234.5,7",
        "größe,b\r1.5,2\r-2.5,3\r1234.5,7\r",
        "\ufeffgröße\tb\n1.5\t2\n-2.5\t3\n1234.5\t7\n",
        "größe;b\n1,5;2\n-2,5;3\n1.234,5;7\n",
        "sep=|\ngröße|b\n1.5|2\n-2.5|3\n1234.5|7\n",
        'größe,b\n"1,5",2\n"-2,5",3\n"1234,5",7\n',
        'größe,b\n1.5,2\n\u22122.5,3\n"1,234.5",7\n',
        "größe b\n1,5 2\n-2,5 3\n1234,5 7\n",
        "  größe    b\n    1.5 \t 2 \n   -2.5    3\n\n 1234.5    7\n",
        "größe , b\n1.5 , 2\n-2.5 , 3\n1234.5 , 7 \n",
        '"größe", "b"\n"1.5", "2"\n"-2.5", "3"\n"1234.5", "7"\n',
        "Posterior draws, run 2, final\n\ngröße,b\n1.5,2\n\n,\n-2.5,3\n1234.5,7\n,\n",
        "Draws,\ngröße,b\n1.5,2\n-2.5,3\n1234.5,7\n",
        "Seed,42\n\ngröße,b\n1.5,2\n-2.5,3\n1234.5,7\n",
        "größe,b,\n1.5,2,\n-2.5,3,\n1234.5,7,\n",
        "größe,b\n1.5,2,\n-2.5,3,\n1234.5,7,\n",
        ",größe,b\n0,1.5,2\n1,-2.5,3\n2,1234.5,7\n",
        "größe b\n1 1.5 2\n2 -2.5 3\n3 1234.5 7\n",
        '# a note\ngröße,b\n1.5,2\n# another, with a "\n-2.5,3\n1234.5,7\n',
        "# größe,b\n1.5,2\n-2.5,3\n1234.5,7\n",
        "```csv\ngröße,b\n1.5,2\n-2.5,3\n1234.5,7\n```\n",
        "Draw,größe,CHAIN,b\n0,1234.5,1,7\n1,-2.5,0,3\n0,1.5,0,2\n",
        "größe,b\n1.5,2\n-2.5,3\ngröße,b\n1234.5,7\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\n2\n3\n", {"x": [1, 2, 3]}),
        ('"1","2"\n0.5,1\n"1","2"\n1.5,2\n', {"1": [0.5, 1.5], "2": [1, 2]}),
        (",0\n0,0.5\n,0\n0,1.5\n", {"0": [0.5, 1.5]}),
        ("\ufeffx\n1\n\ufeffx\n2\n", {"x": [1, 2]}),
        ('"","x"\n"3",1\n"3.1",2\n', {"x": [1, 2]}),
        ("Model 1, run 2\nmu,tau\n1.5,2\n", {"mu": [1.5], "tau": [2]}),
        ("home,draw\n1,4\n2,7\n3,3\n4,6\n", {"home": [1, 2, 3, 4], "draw": [4, 7, 3, 6]}),
        ("1,2\n3,4\n", {"x[1]": [1, 3], "x[2]": [2, 4]}),
        ("0,1\n0.5,1.5\n", {"0": [0.5], "1": [1.5]}),
        (",0,1\n0,5,6\n1,7,8\n", {"0": [5, 7], "1": [6, 8]}),
        ('"2019","2020"\n1,2\n', {"2019": [1], "2020": [2]}),
        ("theta\n0,25\n1\n-0,5\n", {"theta": [0.25, 1, -0.5]}),
        ("0,05\n1,5\n", {"x": [0.05, 1.5]}),
        ('My draws\n""\ntheta\n0.5\n""\n', {"theta": [0.5, None]}),
        ("hit,x\nTRUE,NA\nfalse,\nTrue,-1.#INF\n", {"hit": [1, 0, 1], "x": [None, None, -1e999]}),
        ("x,y\n#N/A,1\n2,3\n", {"x": [None, 2], "y": [1, 3]}),
        ("id,y\n#1,1\n#2,3\nb,4\n", {"id": ["#1", "#2", "b"], "y": [1, 3, 4]}),
        ('c,y\n"a, ""b""!",1\n"two\nlines",2\n', {"c": ['a, "b"!', "two\nlines"], "y": [1, 2]}),
        ("pet\nbig cat\ndog\nbig cat\n", {"pet": ["big cat", "dog", "big cat"]}),
        ("n, c, x\n500, a, 0.5\n300, b, 2\n", {"n": [500, 300], "c": ["a", "b"], "x": [0.5, 2]}),
        ("sex,x\nF,1\nM,2\n", {"sex": ["F", "M"], "x": [1, 2]}),
        ("m[1,1],m[1,2]\n1.5,2\n", {"m[1,1]": [1.5], "m[1,2]": [2]}),
        ("x^2,^a.*$,*\n1,2,3\n", {"x^2": [1], "^a.*$": [2], "*": [3]}),
        ("win,draw\n0.5,0.25\n0.25,0.75\n", {"win": [0.5, 0.25], "draw": [0.25, 0.75]}),
        ("win,draw\n1,0\n0,1\n1,0\n1,0\n", {"win": [1, 0, 1, 1], "draw": [0, 1, 0, 0]}),
        ("\"('posterior', 'p[0]', 'a')\",\"('posterior', 's')\"\n1,2\n", {"p[a]": [1], "s": [2]}),
    ],
)
def test_headers_types_and_names(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("a,b\n", "no draws"),
        ("a,b\n1,2\n3\n4,5,6\n7,8\n", "line 3: the row has 1 cell"),
        ("x,y\n" + "1,2\n" * 300 + "1,oops\n", "line 302: 'oops'"),
        ("a,b\n1,oops\n2,3\n", "line 2: 'oops'"),
        ("a,b\nkg,m\n1,2\n3,4\n", "line 2: 'kg'"),
        ("a,b\n12%,1\n13%,2\n", "'12%'"),
        ("x,y\n1,2\n#DIV/0!,1\n", "line 3: '#DIV/0!'"),
        ("a;b\n0,5;1\n0,25;2\n0.125;3\n", "--decimal"),
        ('a,b\n"1,234",1\n', "--decimal"),
        ("0,25\n0,5\n", "--decimal"),
        ("x\n1,5\n2,25\n3,75\n", "--decimal"),
        ("1,4782316\n2,25\n", "--decimal"),
        ("0,1,2\n" + "98,103,91\n" * 12, "--header"),
        ("draw,x\n1,1\n2,1\nNA,1\n4,1\n5,2\n", "draw is missing"),
        ("".join(f"{n}  0.5\n" for n in range(500, 600, 2)), "CODA"),
        ("2019,2020\n0.5,1.5\n", "--header"),
        ("0\n0.5\n", "--header"),
        ("girl,0.4\nboy,0.6\n", "--no-header"),
        ("rate,rate\n1,2\n", "two columns named 'rate'"),
        ('c,x\n5" disk,1\n6" disk,2\n', "line 2: a quotation mark"),
        (".chain,x\n1,1\nNA,2\n", ".chain is missing"),
        (".chain,x\n1,1\n2,2\n.chain,x\n1,3\n2,4\n", "--pool"),
        ("x,.log_weight\n1,0\n2,nan\n", "row 2"),
        ("x,.probability\n1,-1\n2,2\n", "negative"),
        ("größe\n1\n".encode("cp1252"), "--encoding"),
        ("a\n1\n".encode("utf-16-le"), "--encoding"),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "spreadsheet workbook"),
        (b"PK\x03\x04" + bytes(26) + b"mu.npy", ".npz"),
        (b"PK\x03\x04" + bytes(26) + b"draws.csv", "zip archive"),
        (gzip.compress(b"X\n\x00\x00\x00\x03"), "R data file"),
        (b"PAR1\x15\x00 cut off", "damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_broken_or_ambiguous_is_named(read, content, words):
    with pytest.raises(postsum.PostsumError) as error:
        read(content)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("2019,2020\n0.5,1.5\n", {"header": True}, {"2019": [0.5], "2020": [1.5]}),
        ("0\n0.5\n", {"header": False}, {"x": [0, 0.5]}),
        ("0,25\n0,5\n", {"decimal": ","}, {"x": [0.25, 0.5]}),
        ("0,25\n0,5\n", {"delimiter": ","}, {"x[1]": [0, 0], "x[2]": [25, 5]}),
        ('a,b\n"1,234",1\n', {"decimal": "."}, {"a": [1234], "b": [1]}),
        ("a:b\n1:2\n", {"delimiter": ":"}, {"a": [1], "b": [2]}),
        ("größe\n1\n".encode("cp1252"), {"encoding": "latin-1"}, {"größe": [1]}),
        ("x\n1\n2\n3\n4\n5\n6\n", {"chains": 2, "warmup": 1}, {"x": [2, 3, 5, 6]}),
        ("iteration,x\n1,1\n2,2\n3,3\n1,4\n2,5\n3,6\n", {"chains": 2, "warmup": 2}, {"x": [3, 6]}),
    ],
)
def test_options_settle_an_unclear_file(read, content, options, expected):
    assert read(content, **options) == expected


@pytest.mark.parametrize("name", ["r_write_csv.csv", "r_write_csv2.csv", "r_write_table.txt"])
def test_files_that_r_wrote(name):
    expected = {"b_a:b": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5], "r[x,y]": [-1e-8, 2, None, 3, 4, 5]}
    assert contents(FIXTURES / name) == expected
    assert postsum.load(FIXTURES / name).chain_lengths == (3, 3)


def test_a_type_is_not_guessed_from_the_first_rows(read, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 2**10)
    assert read("x\n" + "1\n" * 50_000 + "0.5\n")["x"][-1] == 0.5
    assert read("c,x\n" + "NA,1\n" * 20_000 + "cat,2\n")["c"][-2:] == [None, "cat"]


@pytest.mark.parametrize("archive", [gzip, bz2, lzma, zstd])
def test_archives_are_read_whole_or_refused(read, archive):
    packed = archive.compress(b"x\n" + b"".join(b"%d\n" % n for n in range(2000)))
    assert read(packed) == {"x": list(range(2000))}
    with pytest.raises(postsum.PostsumError, match="cut off"):
        read(packed[:-20])


def test_limits_are_named(read, monkeypatch):
    monkeypatch.setattr(source, "_TRUSTED_BYTES", 2**20)
    with pytest.raises(postsum.PostsumError, match="10,000 times its compressed size"):
        read(bz2.compress(b"x\n" + b"1\n" * 2**21))
    for name, content in (
        ("LINE_BYTES", "1" * 99),
        ("COLUMNS", "1," * 99 + "1\n"),
        ("DRAWS", "1\n" * 99),
        ("COMMENT_LINES", "x\n1\n" + "#\n" * 99),
    ):
        with (
            monkeypatch.context() as patch,
            pytest.raises(postsum.PostsumError, match="limit of 9 "),
        ):
            patch.setattr(limits, name, getattr(limits, name)._replace(most=9))
            read(content)


def _binary(method):
    def write(frame):
        getattr(frame, method)(buffer := io.BytesIO())
        return buffer.getvalue()

    return write


def _long(frame):
    return frame.unpivot(index=[".chain", ".draw"], variable_name="i", value_name="v").with_columns(
        pl.col("i").str.slice(2, 1)
    )


def _stan(frame):
    columns = frame.rename({"v[1]": "v.1", "v[2]": "v.2"}).drop(".draw")
    chains = columns.partition_by(".chain", include_key=False)
    return "".join("# stan_version_major = 2\n" + chain.write_csv() for chain in chains).encode()


WRITERS = {
    "stan": _stan,
    "csv": lambda frame: frame.write_csv().encode(),
    "quoted": lambda frame: frame.write_csv(quote_style="always", line_terminator="\r\n").encode(),
    "european": lambda frame: frame.write_csv(separator=";", decimal_comma=True).encode("utf-16"),
    "spaces": lambda frame: frame.write_csv(separator=" ", float_scientific=True).encode(),
    "reversed": lambda frame: frame.reverse().write_csv(separator="\t").encode("utf-8-sig"),
    "long": lambda frame: (
        _long(frame).sample(fraction=1, shuffle=True, seed=0).write_csv().encode()
    ),
    "xz": lambda frame: lzma.compress(frame.write_csv().encode(), preset=0),
    "parquet": _binary("write_parquet"),
    "parquet.gz": lambda frame: gzip.compress(_binary("write_parquet")(frame)),
    "long parquet": lambda frame: _binary("write_parquet")(_long(frame)),
    "arrow": _binary("write_ipc"),
    "arrow stream": _binary("write_ipc_stream"),
    "lists": lambda frame: _binary("write_parquet")(
        frame.select(".chain", v=pl.concat_list("v[1]", "v[2]"))
    ),
}


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False), min_size=24, max_size=24, unique=True
    ),
    st.integers(20, 400),
)
def test_the_same_draws_give_the_same_report_in_any_format(tmp_path_factory, values, chunk):
    keys = {".chain": [1] * 6 + [2] * 6, ".draw": range(1, 13)}
    frame = pl.DataFrame(keys | {"v[1]": values[:12], "v[2]": values[12:]})
    path, expected = tmp_path_factory.mktemp("formats") / "draws", postsum.summarize(frame).rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "CHUNK_BYTES", chunk)
        for name, write in WRITERS.items():
            path.write_bytes(write(frame))
            assert contents(path) == {"v[1]": values[:12], "v[2]": values[12:]}, name
            assert postsum.summarize(path).rows == expected, name


@given(st.sets(st.integers(0, 79), min_size=1, max_size=7))
def test_a_few_columns_of_a_wide_file(tmp_path_factory, wanted):
    frame = pl.DataFrame({f"c{n}": [n * 10.0**power for power in (-3, 0, 5)] for n in range(80)})
    frame.write_csv(path := tmp_path_factory.mktemp("wide") / "wide.csv")
    report = postsum.summarize(path, *(f"c{n}" for n in wanted), stats="min,median,max")
    assert [list(row.values())[1:] for row in report.rows] == [
        frame[f"c{n}"].to_list() for n in wanted
    ]
