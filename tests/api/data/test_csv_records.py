"""Where the records of a CSV file end. The expected values are TensorFlow 1.15's."""

import pytest

import minigraph as tf

CASES = {
    b"a,b\rc,d\r\ne,f\ng,h": ["a|b", "c|d", "e|f", "g|h"],
    b'a"b,c\nd,e\nf,g\n': [None, "d|e", "f|g"],
    b'"a"b",c\nd,e\n': [None, "d|e"],
    b'"a\rb""\n",c\r"",e\nf,"g': ['a\rb"\n|c', "|e", None],
    b'a,"b\n\n""c"",\r\n"\n"d,",e\n\r': ['a|b\n\n"c",\r\n', "d,|e", None],
}


@pytest.mark.parametrize(("content", "expected"), CASES.items())
def test_line_ends_and_stray_quotes(tmp_path, content, expected):
    (tmp_path / "f").write_bytes(content)
    dataset = tf.data.experimental.CsvDataset(str(tmp_path / "f"), ["", ""])
    element, session = dataset.make_one_shot_iterator().get_next(), tf.Session()
    for record in expected:
        if record is None:
            with pytest.raises(tf.errors.InvalidArgumentError):
                session.run(element)
        else:
            assert b"|".join(session.run(element)).decode() == record
    with pytest.raises(tf.errors.OutOfRangeError):
        session.run(element)
