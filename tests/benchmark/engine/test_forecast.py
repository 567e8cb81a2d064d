import pytest

from benchmark.engine import progress
from benchmark.engine.forecast import Forecast, Training


def test_the_time_left_follows_a_running_fits_pace_and_the_others_work():
    running = Training("a", seeds=1, work=10, pulses=[(100, 0.1), (110, 0.2)])  # 100 s a seed
    waiting = [Training("a", 2, 10), Training("b", 1, 30), Training("quick", 5, 0)]
    forecast = Forecast()
    assert forecast.seconds_left([Training("a", 1, 10)], waiting) is None
    assert forecast.seconds_left([running], waiting) == pytest.approx(80 + 200 + 300)
    assert forecast.seconds_left([running, Training("a", 1, 10)], waiting) == pytest.approx((80 + 100 + 500) / 2)
    forecast.finished(Training("b", 2, 30), 40)
    assert forecast.seconds_left([running], waiting) == pytest.approx(80 + 200 + 20)


@pytest.mark.nightly
def test_a_long_run_says_how_far_a_fit_is_and_advises_once(bench, monkeypatch, capsys):
    """The workers are real, so the fit's progress comes through their pipe."""
    monkeypatch.setattr(progress, "NOTICE_EVERY", 0)
    monkeypatch.setattr(progress, "LONG_RUN", 0)
    monkeypatch.setattr("benchmark.engine.forecast.LEAST_WATCHED", 0)
    (bench.folder / "slow.py").write_text(
        "import time\nfrom benchmark.baselines.completer import Completer, CompleterNetwork\n"
        "class Network(CompleterNetwork):\n"
        "    def encode(self, views):\n        time.sleep(0.1)\n        return super().encode(views)\n"
        "class Slow(Completer):\n    network = Network\n"
    )
    bench.run(f"{bench.folder / 'slow.py'}:Slow[hidden=[4],epochs=40]", seeds=1, workers=1)
    said = capsys.readouterr().err
    assert said.count("A GPU or fewer --seeds would help") == 1
    assert "%, " in said and " s left" in said
