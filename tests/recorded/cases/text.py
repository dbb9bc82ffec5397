"""Cases for strings, parsing, lookup tables and datasets. Their results are recorded exactly, errors included.

Each is a line of text.txt: an expression over the short names that `case_of` defines.
"""

import gzip
import os
import tempfile

import numpy as np


def plain(value):
    if isinstance(value, dict):
        return {key: plain(value[key]) for key in value}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, np.ndarray):
        return plain(value.tolist()) if value.size else f"empty {value.shape}"
    value = value.item() if isinstance(value, np.generic) else value
    return value.decode("latin-1") if isinstance(value, bytes) else value


class Words:
    def __init__(self, bench, folder):
        self.bench, self.tf, self.folder = bench, bench.tf, folder

    def file(self, content, name=None):
        path = os.path.join(self.folder, name or f"file{len(os.listdir(self.folder))}")
        with open(path, "wb") as file:
            file.write(content)
        return path

    def records(self, records, kind=""):
        path = self.file(b"")
        with self.tf.io.TFRecordWriter(path, kind) as writer:
            for record in records:
                writer.write(record)
        return path

    def _feature(self, values):
        train = self.tf.train
        if values is None:
            return train.Feature()
        if values and isinstance(values[0], bytes):
            return train.Feature(bytes_list=train.BytesList(value=values))
        if values and isinstance(values[0], float):
            return train.Feature(float_list=train.FloatList(value=values))
        return train.Feature(int64_list=train.Int64List(value=values))

    def _features(self, features):
        return self.tf.train.Features(feature={key: self._feature(values) for key, values in features.items()})

    def example(self, **features):
        return self.tf.train.Example(features=self._features(features)).SerializeToString()

    def sequence(self, context, **lists):
        train = self.tf.train
        lists = {key: train.FeatureList(feature=[self._feature(x) for x in steps]) for key, steps in lists.items()}
        lists = train.FeatureLists(feature_list=lists)
        return train.SequenceExample(context=self._features(context), feature_lists=lists).SerializeToString()

    def after(self, op, make):
        with self.tf.control_dependencies([op]):
            return make()

    def facts(self, result):
        tf, iterator = self.tf, None
        if hasattr(result, "element_spec"):
            iterator = tf.data.make_initializable_iterator(result)
            result = iterator.get_next()
        # TensorFlow keeps nothing of a sparse element's static shape but its rank.
        leaves = [x.indices if isinstance(x, tf.SparseTensor) else x for x in tf.nest.flatten(result)]
        static = " ".join(f"{x.dtype.name}{x.shape}" for x in leaves)
        with self.bench.session() as session:
            session.run(tf.tables_initializer())
            if iterator is None:
                return {"static": static, "value": plain(session.run(result, self.bench.feeds))}
            return {"static": static, "passes": [self._drain(session, iterator, result) for _ in range(2)]}

    def _drain(self, session, iterator, element):
        session.run(iterator.initializer, self.bench.feeds)
        items = []
        while len(items) < 50:
            try:
                items.append(plain(session.run(element)))
            except self.tf.errors.OutOfRangeError:
                break
            except self.tf.errors.OpError as error:
                items.append(type(error).__name__)
        return items


def case_of(expression):
    def case(bench):
        tf = bench.tf
        with tempfile.TemporaryDirectory() as folder:
            words = Words(bench, folder)
            names = {name: getattr(words, name) for name in ("file", "records", "example", "sequence", "after")}
            names.update(tf=tf, np=np, gzip=gzip, fed=bench.fed, D=tf.data.Dataset, X=tf.data.experimental)
            names.update(L=tf.contrib.lookup, R=tf.data.Dataset.range, S=tf.data.Dataset.from_tensor_slices)
            names.update(Fixed=tf.FixedLenFeature, Var=tf.VarLenFeature, Steps=tf.FixedLenSequenceFeature)
            try:
                return words.facts(eval(expression, names))
            except (ValueError, TypeError, tf.errors.OpError) as error:
                return {"error": type(error).__name__}

    return case


with open(os.path.splitext(__file__)[0] + ".txt", encoding="utf-8") as table:
    CASES = {line: case_of(line) for line in table.read().splitlines() if line and not line.startswith("#")}
