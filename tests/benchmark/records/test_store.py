import numpy as np
import pytest

from benchmark.messages import UsageError
from benchmark.records import store as module
from benchmark.records.store import Store


def write(store, seeds, key="key"):
    arrays = {f"output-{seed}": np.full((20, 3), seed, float) for seed in seeds}
    return store.write("fits", key, {seed: {"seconds": seed} for seed in seeds}, **arrays)[0].path


def test_what_is_written_is_read_back_under_its_key_alone(tmp_path):
    write(Store(tmp_path), [3, 4])
    fits = Store(tmp_path).fits("key")
    assert {seed: fit.entry for seed, fit in fits.items()} == {3: {"seconds": 3}, 4: {"seconds": 4}}
    assert (fits[4].array("output") == 4).all()
    assert not Store(tmp_path).fits("other")


def test_a_job_with_the_same_first_and_last_seed_replaces_no_other_seed(tmp_path):
    write(Store(tmp_path), [0, 1, 2])
    write(Store(tmp_path), [0, 2])
    assert set(Store(tmp_path).fits("key")) == {0, 1, 2}


def test_no_cut_and_no_changed_byte_is_served_as_a_result(tmp_path, capsys):
    store = Store(tmp_path)
    path = write(store, [1])
    sound = path.read_bytes()
    for at in range(0, len(sound), 13):
        for content in (sound[:at], sound[:at] + bytes([sound[at] ^ 255]) + sound[at + 1 :]):
            path.write_bytes(content)
            if fits := store.fits("key"):  # some of an archive's bytes, such as dates, mean nothing
                assert fits[1].entry == {"seconds": 1} and (fits[1].array("output") == 1).all()
            else:
                assert f"{path} is damaged" in capsys.readouterr().err and not path.exists()


def test_a_file_that_was_copied_under_another_key_is_not_served(tmp_path):
    folder = write(Store(tmp_path), [0]).parent
    folder.rename(folder.with_name("other"))
    assert not Store(tmp_path).fits("other")


def test_a_newer_format_is_refused_and_left_alone(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module, "FORMAT", module.FORMAT + 1)
        path = write(Store(tmp_path), [0])
    with pytest.raises(UsageError, match="newer mvbench"):
        Store(tmp_path).fits("key")
    assert path.exists()
