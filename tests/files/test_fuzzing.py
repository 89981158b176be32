from tests.files.fuzzing import attempt


def test_a_damaged_table_is_read_or_clearly_refused(tmp_path):
    assert {attempt(seed, tmp_path) for seed in range(150)} == {"read", "refused"}
