"""Every form of the same truth and predictions gives the command's figures."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import command

import kino

CLASSES = ["Diving", "GolfSwing", "HighJump"]


def actions(seed, count):
    """A table of `count` actions in each of five videos. Scores have ties."""
    rng = np.random.default_rng(seed)
    starts = np.tile(np.arange(count) % 4 * 20.0, 5) + rng.uniform(0, 4, 5 * count)
    return pd.DataFrame(
        {
            "video": np.repeat([f"video_test_{n}" for n in range(5)], count),
            "start": starts,
            "end": starts + rng.uniform(6, 9, 5 * count),
            "score": rng.integers(1, 9, 5 * count) / 8,
            "label": rng.choice(CLASSES, 5 * count),
        }
    )


def by_video(table):
    return {
        video: [{"segment": [row.start, row.end], "score": row.score, "label": row.label} for row in rows.itertuples()]
        for video, rows in table.groupby("video")
    }


def truth_for(subset):
    videos = by_video(actions(0, 4)).items()
    return {"database": {video: {"subset": subset, "duration": 99, "annotations": rows} for video, rows in videos}}


@pytest.mark.parametrize("benchmark", sorted(kino._scoring._OF_SEGMENTS))
def test_every_form_gives_the_commands_report(benchmark, tmp_path):
    truth, table = truth_for("test" if "thumos" in benchmark else "validation"), actions(1, 30)
    pred = {"results": by_video(table)}
    (tmp_path / "t.json").write_text(json.dumps(truth))
    (tmp_path / "p.json").write_text(json.dumps(pred))
    words = ["score", benchmark, "--truth", tmp_path / "t.json", "--pred", tmp_path / "p.json", "--json"]
    expected = json.loads(command(*words).stdout)
    assert max(expected["metrics"].values()) > 20

    scorer = kino.Scorer(benchmark, truth)
    columns = {name: table[name].to_numpy() for name in table}
    assert all(scorer._as_segments(direct) for direct in (pred, table, columns))
    renamed = table.rename(columns={"video": "video-name", "start": "t-start", "end": "t-end"})
    assert not scorer._as_segments(renamed)
    for form in (pred, table, columns, renamed, table.set_index("video"), tmp_path / "p.json"):
        assert scorer(form).report == expected
    assert kino.score(benchmark, tmp_path / "t.json", pred).report == expected


def test_a_table_in_any_order_scores_as_its_file(tmp_path):
    table = actions(1, 30).sample(frac=1, random_state=0)
    table.to_csv(tmp_path / "p.csv", index=False)
    scorer = kino.Scorer("thumos-detection", truth_for("test"))
    assert scorer(table).metrics == scorer(tmp_path / "p.csv").metrics


def test_a_truth_may_be_columns_and_flags_are_keywords():
    truth = actions(0, 4).drop(columns="score").assign(split="test", duration=99)
    result = kino.score("activitynet-detection", truth, actions(0, 4), per_class=True, available=["video_test_0"])
    assert result.metrics["mAP@0.5"] == 100
    assert (result.coverage["scored"], result.coverage["skipped"]) == (1, 4)
    assert result.report["per_class"]
    assert "1 of 5 videos" in result._repr_html_() and "1 of 5 videos" in repr(result)


def test_moments_may_be_rows_with_numpy_values():
    truth = [{"qid": n, "vid": "v", "duration": 60, "relevant_windows": [[10, 20]]} for n in range(4)]
    pred = [{"qid": np.int64(n), "pred_relevant_windows": np.float32([[10 + 20 * (n == 0), 20 + 20 * (n == 0), 1]])}
            for n in range(4)]  # fmt: skip
    for form in (pred, pd.DataFrame(pred)):
        assert kino.score("charades", truth, form).metrics["R1@0.5"] == 75
    assert kino.score("charades", truth, (pred, pred[1:]), {"resamples": 100}).report["second"]["coverage"]["missing"]


def test_a_dict_of_scores_is_no_table(vasnet, small):
    (truth,) = small["data.root"].glob("*tvsum*.h5")
    features = kino.read_features(truth, ["video_1", "video_2"])
    scores = {video: np.linspace(0, 1, len(rows)) for video, rows in features.items()}
    assert kino.score("tvsum", truth, scores).coverage["scored"] == 2


@pytest.mark.parametrize(
    "row, message",
    [
        ({"segment": [1, 2], "score": float("nan"), "label": "Diving"}, r"video_test_0\[0\]"),
        ({"segment": [1, 2, 3], "score": 1, "label": "Diving"}, r"video_test_0\[0\].segment"),
        ({"segment": [1, 2], "label": "Diving"}, "score"),
    ],
)
def test_a_bad_row_gets_the_readers_message(row, message):
    with pytest.raises(kino.Error, match=f"<predictions>.json: .*{message}"):
        kino.score("thumos-detection", truth_for("test"), {"results": {"video_test_0": [row]}})


def test_errors_have_the_commands_message():
    with pytest.raises(kino.Error, match="did you mean thumos-detection"):
        kino.Scorer("thumos-detecton", "t.json")
    with pytest.raises(kino.Error, match="missing.json: No such file"):
        kino.Scorer("thumos-detection", "missing.json")
    with pytest.raises(TypeError, match="object is no number"):
        kino.score("thumos-detection", truth_for("test"), object())


def test_segments_in_memory_that_run_backwards_count_or_are_refused_as_in_a_file():
    table, score = actions(1, 8), kino.Scorer("thumos-detection", truth_for("test"))
    with pytest.raises(kino.Error, match="before"):
        score(table.rename(columns={"start": "end", "end": "start"}))
    table.loc[0, "end"] = -1
    assert any("before" in note for note in score(table).notes)
