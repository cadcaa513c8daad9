import os
import stat
from xml.etree import ElementTree

import pytest

import postsum
from postsum.write.destination import replacing
from tests.support import normal


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_is_never_more_open_than_the_one_that_it_replaces(tmp_path, mode):
    path = tmp_path / "private.csv"
    path.write_text("old")
    path.chmod(mode)
    with replacing(str(path)) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) & ~mode == 0
        file.write(b"new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@pytest.mark.parametrize("character", ["\ufffe", "\uffff", "\x01"])
def test_any_name_makes_a_valid_svg(tmp_path, character):
    postsum.plot({f"a{character}b": normal()}, output=tmp_path / "plot.svg")
    texts = ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
    assert ascii(f"a{character}b")[1:-1] in texts
