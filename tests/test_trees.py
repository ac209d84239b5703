"""The trees workload's two readers and its parameters."""
from array import array
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import check, kernelgate

ENSEMBLE = """1
2
root 0 1 0.5
node 1 0 1 1 -1.0
node 2 0 0 0 3.0
leaf 3 2 1 0.25
leaf 4 2 0 2.0
end
"""
FEATURES = """3 2
0 qid:1 1:9 2:0.5
1 qid:1 1:3 2:0.7
2 qid:2 1:4 2:0.7
"""


def write_files(ensemble, features):
    Path("ensemble.txt").write_bytes(ensemble.encode())
    Path("features.txt").write_bytes(features.encode())
    return {"ensemble_file": "ensemble.txt", "feature_file": "features.txt"}


def scores(device, layout, ensemble, features):
    files = [f"--set={name}={path}" for name, path in write_files(ensemble, features).items()]
    kernelgate("check", "--device", device, "--filter", f"trees/{layout}", "--dump", "out", *files)
    return list(array("f", Path(f"out/trees/{layout}/scores.bin").read_bytes()))


def as_people_save_it(text):
    return "\ufeff# exported\r\n" + text.upper().replace(" ", "\t").replace("\n", " # x\r\n\r\n")


@pytest.mark.parametrize("layout", ["padded", "compact"])
@pytest.mark.parametrize("save", [str, as_people_save_it])
def test_files_give_the_worked_scores(device, layout, save):
    assert scores(device, layout, save(ENSEMBLE), save(FEATURES)) == [-1, 0.25, 2]


@pytest.mark.parametrize("depth, features", [(4, 136), (5, 7), (6, 1), (6, 227), (6, 228), (7, 136),
                                             (6, 601), (6, 1000)])
def test_each_way_of_holding_trees_and_features(device, depth, features):
    check(device, "trees/padded", depth=depth, features=features)


@pytest.mark.parametrize("old, new, message", [
    ("end\n", "", "line 7: the file ends inside a tree"),
    ("1\n2\n", "2\n2\n", "line 8: the file ends before the next tree's depth"),
    ("end\n", "end\n0\n", "line 9: more follows the 1 stated trees"),
    ("1\n2\n", "1\n1\n", "line 6: the tree is deeper than its stated depth of 1"),
    ("root 0 1", "root 0 2", "line 4: parent 0 splits on feature 2"),
    ("leaf 3 2", "leaf 3 7", "line 6: parent 7 is unknown"),
    ("leaf 4 2", "leaf 4 3", "line 7: parent 3 is a leaf"),
    ("leaf 4 2 0", "leaf 4 2 1", "line 7: parent 2 already has a left child"),
    ("leaf 4", "leaf 3", "line 7: id 3 is used twice"),
    ("leaf 4 2 0 2.0\n", "", "line 7: record 3 of this tree has one child"),
    ("leaf 4", "twig 4", "line 7: expected node, leaf or end"),
    ("0.25", "nan", "line 6: the threshold or output must be a finite number"),
    ("0.25", "1e39", "line 6: the threshold or output 1e39 is too large"),
])
def test_a_bad_ensemble_is_rejected_with_its_line(old, new, message):
    files = write_files(ENSEMBLE.replace(old, new), FEATURES)
    assert f"ensemble.txt: {message}" in check("cpu", "trees/padded", 2, **files).stderr


@pytest.mark.parametrize("old, new, message", [
    ("3 2\n", "4 2\n", "line 4: found 3 of 4 instances"),
    ("3 2\n", "2 2\n", "line 4: more than the 2 stated instances"),
    ("1:3 2:0.7", "1:3", "line 3: found 1 of 2 features"),
    ("1:3 2:0.7", "1:3 2:0.7 3:1", "line 3: more than the 2 stated features"),
    ("1:3", "3", "line 3: expected index:value"),
    ("qid:2 ", "", "line 4: expected qid:N"),
])
def test_bad_features_are_rejected_with_their_line(old, new, message):
    files = write_files(ENSEMBLE, FEATURES.replace(old, new))
    assert f"features.txt: {message}" in check("cpu", "trees/padded", 2, **files).stderr


# So few values that features often equal thresholds. A tree is a value or (feature, value, l, r).
VALUES = st.sampled_from([-1.5, 0.0, 0.25, 2.0])
TREES = st.recursive(VALUES, lambda below: st.tuples(st.integers(0, 2), VALUES, below, below),
                     max_leaves=8)


def tree_text(tree):
    records, queue = [], [(tree, 0, "root {id} {feature}")]
    for index, (node, level, record) in enumerate(queue):
        feature, value, *children = node if isinstance(node, tuple) else (-1, node)
        records.append(f"{record.format(id=index, feature=feature)} {value}\n")
        queue += [(child, level + 1, f"node {{id}} {index} {{feature}} {is_left}")
                  for child, is_left in zip(children, (1, 0))]
    return f"{level}\n{''.join(records)}end\n"


def output(tree, instance):
    if not isinstance(tree, tuple):
        return tree
    feature, threshold, left, right = tree
    return output(left if instance[feature] <= threshold else right, instance)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(TREES, min_size=1, max_size=4), st.sampled_from(["padded", "compact"]),
       st.lists(st.tuples(VALUES, VALUES, VALUES), min_size=1, max_size=6))
def test_any_ensemble_scores_as_written(trees, layout, instances):
    ensemble = f"{len(trees)}\n" + "".join(map(tree_text, trees))
    features = f"{len(instances)} 3\n" + "".join(
        "0 qid:1 1:{} 2:{} 3:{}\n".format(*instance) for instance in instances)
    assert scores("cpu", layout, ensemble, features) == [
        sum(output(tree, instance) for tree in trees) for instance in instances]


@pytest.mark.parametrize("parameters", [
    {"depth": 0, "features": 1, "instances": 1, "streams": 32},
    {"depth": 11, "features": 700, "trees": 3},
    {"features": 3001, "instances": 70},
])
def test_extreme_shapes_pass(device, parameters):
    check(device, "trees/*", **parameters)


def test_too_many_nodes_are_rejected():
    assert "lower trees or depth" in check("cpu", "trees/padded", 2, trees=1000, depth=20).stderr
