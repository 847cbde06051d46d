from pathlib import Path

import pytest

from assocmem.tables.outputs import staged


def write_all(outputs, inputs=None):
    with staged(outputs, inputs or {}) as drafts:
        for draft in drafts.values():
            draft.write_text("new")


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("failing_move", range(5))
def test_an_interrupt_between_two_renames_leaves_everything_as_it_was(
    tmp_path, monkeypatch, failing_move
):
    (tmp_path / "a").write_text("old a")
    (tmp_path / "c").write_text("old c")
    moves, replace = iter(range(100)), Path.replace

    def interrupted(self, target):
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_all({name: tmp_path / name for name in "abc"})
    assert contents(tmp_path) == {"a": "old a", "c": "old c"}


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_under_another_name(tmp_path, link):
    (tmp_path / "in").write_text("precious")
    link(tmp_path / "alias", tmp_path / "in")
    with pytest.raises(ValueError, match="would overwrite the table"):
        write_all({"-o": tmp_path / "alias"}, {"the table": tmp_path / "in"})


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_all({"-o": tmp_path / "link"})
    assert contents(tmp_path) == {"real": "new", "link": "new"}
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_folder_with_files_is_never_replaced(tmp_path):
    (tmp_path / "kept").touch()
    with pytest.raises(ValueError, match="is a folder that is not empty"):
        write_all({"-o": tmp_path})
