"""`data.experimental`, where its results cannot be recorded."""

import numpy as np
import pytest

import minigraph as tf


@pytest.mark.parametrize("initial", [[0.8, 0.2], None])
def test_rejection_resampling_reaches_the_target(initial):
    labels = (np.random.RandomState(0).rand(1500) < 0.2).astype(np.int64)
    resample = tf.data.experimental.rejection_resample(lambda x: x, [0.5, 0.5], initial, seed=1)
    batch = tf.data.Dataset.from_tensor_slices(labels).apply(resample).batch(700).make_one_shot_iterator().get_next()
    classes, elements = tf.Session().run(batch)
    assert (classes == elements).all()
    assert classes.mean() == pytest.approx(0.5, abs=0.06)


def test_a_failing_query_names_its_cause_and_creates_no_database(tmp_path):
    rows = tf.data.experimental.SqlDataset("sqlite", tmp_path / "none.db", "SELECT 1", (tf.int32,))
    with pytest.raises(tf.errors.InvalidArgumentError, match="unable to open"):
        tf.Session().run(rows.make_one_shot_iterator().get_next())
    assert not list(tmp_path.iterdir())
