import pickle
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, sparse

import assocmem as am
from assocmem.atomic import replacing
from assocmem.graph.notes import ColumnNote, Exemption, RuleNote
from assocmem.memory_file.notes import COLUMN_FIELDS, RULE_FIELDS

VERSION_1 = Path(__file__).with_name("version_1.memory")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("memories") / "rules.memory"


def contents(memory):
    matrix, profile = memory.matrix, memory.profile
    arrays = (matrix.indptr, matrix.indices, matrix.data, memory.offsets, memory.tolerance)
    return (
        [matrix.shape, *(array.tolist() for array in arrays)],
        [memory.columns, memory.rule_notes, memory.column_notes],
        profile and (profile.columns.tolist(), profile.entries()),
    )


def reloaded(memory, path):
    memory.save(path)
    return am.load(path)


def test_version_1_always_opens():
    memory = am.load(VERSION_1)
    assert memory.equations() == ['total = net + "tax €"', "profit = net - costs"]
    assert memory.tolerance.tolist() == [0.01, 0]
    assert memory.rule_notes == (
        RuleNote(200, 0.995, 1e-9, False, Exemption("kind", ("refund",))),
        RuleNote(habit=True, left=("profit",)),
    )
    assert memory.column_notes[-1] == ColumnNote(0, True, 2026)
    ranker = am.Memory(memory.matrix[:1], profile=memory.profile)
    assert ranker.recall([131.5, 110, 61.5, 30, 80, 2026]).suspects[0][1:3] == (2, 21.5)


def test_every_field_of_a_note_can_be_read():
    assert {field.name for field in fields(RuleNote)} == {*RULE_FIELDS, "left"}
    assert {field.name for field in fields(ColumnNote)} == {*COLUMN_FIELDS}


finite, sizes = st.floats(-1e300, 1e300), st.floats(0, 1e9)
names = st.text(st.characters(), max_size=4) | st.sampled_from(["[end]", "# a", "x1", "a\r{}", " "])
values = st.lists(finite, max_size=2).map(tuple) | st.lists(names, max_size=2).map(tuple)
exemptions = st.none() | st.builds(Exemption, names | st.integers(0, 9), values)
counts = st.none() | st.integers(0, 15)
rule_notes = st.builds(RuleNote, counts, st.floats(0, 1), sizes, st.booleans(), exemptions)
column_notes = st.builds(ColumnNote, counts, st.booleans(), st.none() | finite)


@st.composite
def memories(draw):
    height, width = draw(st.integers(0, 3)), draw(st.integers(1, 4))

    def several(strategy, count, **options):
        return st.lists(strategy, min_size=count, max_size=count, **options)

    matrix = np.reshape(draw(several(st.just(0.0) | finite, height * width)), (height, width))
    return am.Memory(
        matrix,
        draw(several(finite, height)) * matrix.any(axis=1),
        draw(st.none() | several(names, width, unique=True)),
        draw(several(sizes, height)),
        rule_notes=draw(several(rule_notes, height)),
        column_notes=draw(st.none() | several(column_notes, width)),
    )


@seeded
@given(memories())
def test_any_memory_round_trips_exactly(path, memory):
    assert contents(reloaded(memory, path)) == contents(memory)


def test_a_learned_profile_round_trips_exactly(path):
    parts = np.random.default_rng(0).lognormal(4, 1, (200, 3)).round(2)
    memory = am.learn(np.c_[parts, parts.sum(axis=1)])
    for copy in (reloaded(memory, path), pickle.loads(pickle.dumps(memory))):
        assert np.array_equal(copy.profile.summaries, memory.profile.summaries)
        assert not copy.profile.summaries.flags.writeable


def test_unnamed_columns_take_no_room(path):
    memory = am.Memory(sparse.csr_array(([1, -2], [5, 999_999], [0, 2]), shape=(1, 10**6)))
    assert contents(reloaded(memory, path)) == contents(memory)
    assert path.stat().st_size < 100


def test_a_file_edited_on_windows_opens(path):
    text = VERSION_1.read_text("utf-8").replace("[rules]", "[rules]\n# mine\nnet = 5*`tax €`")
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert am.load(path).equations()[0] == 'net = 5 "tax €"'


def test_a_file_cut_anywhere_is_refused(path):
    whole = VERSION_1.read_bytes().rstrip()
    for length in [*range(0, len(whole), 23), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"truncated|not a memory file|not UTF-8"):
            am.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version 1", "version 2", "version 2, is newer .* upgrade assocmem"),
        ("= net - costs", "= net - cost", r"line 5, .*'cost' is not under \[columns\]"),
        ('"held": 0.995', '"held": 7', "line 4, .*held must be between 0 and 1"),
        ('"habit"', '"habbit"', "'habbit' is none of checked, held"),
        ('"habit": true', '"habit": ' + "[" * 9999, "not valid JSON"),
        ("\nyear", "\nnet", "listed twice"),
        ("[columns]", "[columns: 99999999999 unnamed]", "the limit is 10,000,000"),
        ('"predictors": [0', '"predictors": [77', "predictors is out of range"),
        ('"knee"', '"elbow"', "knee is missing"),
    ],
    ids=lambda text: text[:20],
)
def test_damage_gets_one_clear_message(path, old, new, message):
    path.write_text(VERSION_1.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"Cannot load .*rules.memory: .*{message}"):
        am.load(path)


MATRIX = np.array([[1.0, -1, -1, 0], [0, 2.5, 0, -1]])
SAVERS = {
    "coordinate": lambda file: io.mmwrite(file, sparse.coo_array(MATRIX)),
    "array": lambda file: io.mmwrite(file, MATRIX),
    "csr": lambda file: sparse.save_npz(file, sparse.csr_array(MATRIX)),
    "coo": lambda file: sparse.save_npz(file, sparse.coo_matrix(MATRIX), compressed=False),
    "dense": lambda file: np.savez(file, MATRIX),
    "named": lambda file: np.savez(file, matrix=MATRIX, offsets=[0, 0], columns=list("abcd")),
}


def saved(kind, path):
    with path.open("wb") as file:
        SAVERS[kind](file)
    return path


@pytest.mark.parametrize("kind", SAVERS)
def test_matrices_from_other_programs(path, kind):
    assert np.array_equal(am.load(saved(kind, path)).matrix.toarray(), MATRIX)


@pytest.mark.parametrize("container", [np.array, sparse.coo_array])
@pytest.mark.parametrize(("symmetry", "sign"), [("symmetric", 1), ("skew-symmetric", -1)])
def test_symmetric_matrices_are_mirrored(tmp_path, container, symmetry, sign):
    half = np.random.default_rng(0).integers(-3, 4, (5, 5))
    matrix = half + sign * half.T
    io.mmwrite(tmp_path / "m.mtx", container(matrix), "a\ncomment", symmetry=symmetry)
    assert np.array_equal(am.load(tmp_path / "m.mtx").matrix.toarray(), matrix)


def test_a_pattern_has_weights_of_one(tmp_path):
    io.mmwrite(tmp_path / "m.mtx", sparse.coo_array(MATRIX), field="pattern")
    assert np.array_equal(am.load(tmp_path / "m.mtx").matrix.toarray(), MATRIX != 0)


@pytest.mark.parametrize(
    "rest",
    [
        "coordinate real general\n1 2 1\n1 1 2.\0\n",
        "coordinate real general\n1 2 999999999999\n1 1 2",
        "coordinate real general\n1 2 1\n1 3 2",
        "array real skew-symmetric\n2 2\n1\n2\n3",
        "array real symmetric\n1 3\n1\n2\n3",
    ],
)
def test_a_damaged_matrix_market_file_is_refused(path, rest):
    path.write_text(f"%%MatrixMarket matrix {rest}")
    with pytest.raises(ValueError, match=r"damaged|truncated"):
        am.load(path)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "objects.npz", MATRIX.astype(object))
    with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
        am.load(tmp_path / "objects.npz")


def test_indices_outside_the_matrix_are_refused(tmp_path):
    arrays = {"data": [1.0], "indices": [7], "indptr": [0, 1], "shape": [1, 2]}
    np.savez(tmp_path / "bad.npz", format="csr", **arrays)
    with pytest.raises(ValueError, match="indices must be < 2"):
        am.load(tmp_path / "bad.npz")


patches = st.binary(max_size=2) | st.sampled_from([b"-", b"e99", b"null", b"NaN", b"[]", b"\n"])


@pytest.mark.parametrize("kind", ["text", "coordinate", "csr"])
@seeded
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), patches), min_size=1, max_size=3))
def test_a_mangled_file_opens_or_is_refused(path, kind, edits):
    data = bytearray((VERSION_1 if kind == "text" else saved(kind, path)).read_bytes())
    for share, length, patch in edits:
        start = int(share * len(data))
        data[start : start + length] = patch
    path.write_bytes(data)
    try:
        memory = am.load(path)
    except ValueError:
        return
    assert contents(reloaded(memory, path)) == contents(memory)


@pytest.mark.parametrize("mishap", [KeyboardInterrupt, OSError])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, mishap):
    def write_half():
        with replacing(target) as draft:
            draft.write_text("half")
            raise mishap

    (target := tmp_path / "kept").write_text("old")
    with pytest.raises(mishap):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_links_and_permissions(tmp_path):
    (target := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    am.Memory([[1, -1]]).save(link)
    assert am.load(target).equations() == ["x0 = x1"]
    assert target.stat().st_mode & 0o777 == 0o600
