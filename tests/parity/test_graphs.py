"""`pith graph` on files that networkx, SciPy, numpy and nibabel saved."""

import json
import subprocess

import networkx as nx
import nibabel
import numpy as np
import pytest
import scipy.io
from conftest import BUILD


def graph(*arguments):
    command = [BUILD / "pith", "graph", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


WRITERS = {
    "edges.txt": nx.write_edgelist,
    "weighted.txt": nx.write_weighted_edgelist,
    "graph.graphml": nx.write_graphml,
    "matrix.txt": lambda g, path: np.savetxt(path, nx.to_numpy_array(g)),
    "matrix.csv": lambda g, path: np.savetxt(path, nx.to_numpy_array(g), "%g", delimiter=","),
    "sparse.mtx": lambda g, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(g)),
    "dense.mtx": lambda g, path: scipy.io.mmwrite(path, nx.to_numpy_array(g)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_zacharys_club_has_its_known_core_in_every_form(tmp_path, name):
    club = nx.convert_node_labels_to_integers(nx.karate_club_graph(), 1)
    WRITERS[name](club, tmp_path / name)
    found = graph("detect", tmp_path / name, "--threshold", 0, "--trials", 0)[-1]
    assert found["core"] == ["1", "2", "3", "4", "9", "14", "32", "33", "34"]
    assert found["fit"] == pytest.approx(0.5432, abs=5e-5)
    assert graph("measure", tmp_path / name, "--threshold", 3)[-1]["edges"] == sum(
        weight > 3 for *_, weight in club.edges(data="weight")
    )


@pytest.mark.parametrize("seed", range(5))
def test_core_numbers_equal_networkxs(tmp_path, seed):
    network = nx.compose(nx.gnm_random_graph(2000, 3000, seed), nx.gnp_random_graph(99, 0.3, seed))
    nx.write_graphml(network, tmp_path / "g.graphml")
    found = {int(row["node"]): row["core"] for row in graph("cores", tmp_path / "g.graphml")}
    assert found == nx.core_number(network)


def test_others_read_what_pith_writes(tmp_path):
    for name in ("g.txt", "g.graphml", "g.mtx"):
        edges = graph("generate", "cp", "--nodes", 60, "--out", tmp_path / name)[-1]["edges"]
    marked = nx.read_graphml(tmp_path / "g.graphml")
    assert sum(core for _, core in marked.nodes(data="core")) == 20
    assert nx.utils.edges_equal(marked.edges, nx.read_edgelist(tmp_path / "g.txt").edges)
    assert scipy.io.mmread(tmp_path / "g.mtx").nnz == 2 * edges


@pytest.mark.parametrize(
    ("kind", "name", "dtype"),
    [
        (nibabel.Nifti1Image, "scan.nii.gz", "<f4"),
        (nibabel.Nifti1Image, "scan.nii", ">i2"),
        (nibabel.Nifti2Image, "scan.nii", ">f8"),
    ],
)
def test_a_planted_core_measures_as_in_numpy(tmp_path, kind, name, dtype):
    random = np.random.default_rng(0)
    labels = random.choice(3, (9, 11, 13)).astype(np.uint8)
    scan = random.normal(500, 1, (*labels.shape, 80))
    scan += np.array([0, 1.2, 0.4])[labels][..., None] * random.normal(size=80)
    affine = np.diag([-2.0, 2, 2, 1])
    header = kind.header_class(endianness=dtype[0])
    header.set_data_dtype(dtype[1:])
    nibabel.save(kind(scan, affine, header), tmp_path / name)
    nibabel.save(nibabel.Nifti1Image(labels, affine), tmp_path / "labels.nii.gz")

    options = ["--labels", tmp_path / "labels.nii.gz", "--threshold", 0.3]
    found = graph("correlate", tmp_path / name, *options)[-1]
    joined = np.corrcoef(nibabel.load(tmp_path / name).get_fdata()[labels > 0]) > 0.3
    joined = np.where(np.eye(len(joined)), np.nan, joined)
    core = labels[labels > 0] == 1
    for field, rows, columns in [
        ("i_cc", core, core),
        ("i_cp", core, ~core),
        ("i_pp", ~core, ~core),
    ]:
        assert found[field] == pytest.approx(np.nanmean(joined[rows][:, columns]), abs=1e-4)
    assert found["i_cc"] > found["i_cp"] > found["i_pp"]
