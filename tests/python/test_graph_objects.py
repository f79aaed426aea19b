import networkx as nx
import numpy as np
import pytest
from conftest import command

import pith

KARATE = nx.karate_club_graph()
KARATE_CORE = [0, 1, 2, 3, 8, 13, 31, 32, 33]


def test_every_form_of_a_graph_has_the_same_core(tmp_path):
    nx.write_edgelist(KARATE, tmp_path / "karate.txt", data=False)
    for graph in (
        pith.Graph(KARATE, weight=None),
        pith.Graph(KARATE, threshold=0),
        pith.Graph(nx.to_numpy_array(KARATE) > 0),
        pith.Graph.from_edges(list(KARATE.edges)),
        pith.Graph(tmp_path / "karate.txt"),
    ):
        assert graph.core is None
        found = graph.detect(trials=0)
        assert list(map(int, found.core)) == KARATE_CORE and graph.core == found.core
        assert found.fit == pytest.approx(0.5432, abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_graph_survives_the_round_trip_and_has_networkxs_k_cores(seed):
    given = nx.relabel_nodes(nx.gnp_random_graph(60, 0.06, seed), lambda node: (-node, "x"))
    graph = pith.Graph(given, core=list(given)[:9])
    assert dict(zip(graph.nodes, graph.cores(), strict=True)) == nx.core_number(given)
    assert np.array_equal(graph.to_numpy(), nx.to_numpy_array(given))
    back = graph.to_networkx()
    assert nx.utils.edges_equal(back.edges, given.edges)
    assert list(nx.get_node_attributes(back, "core")) == list(given)[:9]


def test_a_generated_graph_is_the_commands(tmp_path):
    graph = pith.generate_graph("core-periphery", 40, core=12, wiring=(0.9, 0.5, 0.1), seed=3)
    options = "--nodes 40 --core 12 --wiring 0.9,0.5,0.1 --seed 3".split()  # noqa: SIM905
    (row,) = command("graph", "generate", "cp", *options)
    assert graph.measure().i_cp == pytest.approx(row["i_cp"]) and graph.core == list(range(12))
    graph.write(tmp_path / "graph.graphml")
    graph.draw(tmp_path / "graph.svg")
    assert pith.Graph(tmp_path / "graph.graphml").measure() == graph.measure()


def test_weights_need_a_cut_and_directions_get_a_notice(caplog):
    with pytest.raises(pith.InputError, match="it has weights"):
        pith.Graph(KARATE).cores()
    scores, fit = pith.Graph(KARATE).coreness()
    assert scores @ scores == pytest.approx(1) and 0 < fit < 1
    assert pith.Graph(KARATE).stability([0.08, 0.12])[[0, 16]].tolist() == [1, 0]
    assert len(pith.Graph(nx.DiGraph([(1, 2), (2, 3)])).edges()[0]) == 2
    assert "made symmetric" in caplog.text


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pith.Graph(np.ones((5, 2))), "square"),
        (lambda: pith.Graph(np.full((2, 2), np.nan)), "finite"),
        (lambda: pith.Graph(np.ones((3, 3)), core=[3]), "3 is no node"),
        (lambda: pith.Graph(np.ones((3, 3)), core=[True, False, False]), "no node"),
        (lambda: pith.Graph.from_edges([(0, 2**32 + 1)]), "from 0"),
        (lambda: pith.Graph.from_edges([(0, 5)], nodes=3), "5"),
        (lambda: pith.Graph.from_edges([(0, 1), (1, 2)], [1]), "one for each"),
        (lambda: pith.correlate(np.corrcoef(np.eye(5))), "correlation matrix"),
    ],
)
def test_what_is_no_graph_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_correlations_are_numpys():
    series = np.random.default_rng(0).normal(1000, 1, (50, 7))
    series[:, 3] = 1
    found = pith.correlate(series)
    assert found.graph.nodes == [0, 1, 2, 4, 5, 6] and found.time_points == 50
    expected = np.corrcoef(series[:, found.graph.nodes].T) - np.eye(6)
    np.testing.assert_allclose(found.graph.to_numpy(), expected, atol=1e-5)


def test_hypercores_of_a_matrix_and_of_memberships():
    weights = np.array([[4, 3, 0, 1, 5], [2, 3, 1, 0, 0], [3, 2, 0, 0, 0], [0, 0, 1, 0.5, 0]])
    assert pith.matrix_hypercores(weights).tolist() == [5, 5, 5, 1.5]
    assert pith.matrix_hypercores(-weights, 3, negative=True).tolist() == [5, 5, 5, 0]
    members = [("abcd"[row], column, weights[row, column]) for row, column in np.argwhere(weights)]
    assert pith.hypercores(members) == {"a": 5, "b": 5, "c": 5, "d": 1.5}
    assert set(pith.hypercores(member[:2] for member in members).values()) == {2}


def test_a_layer_is_redrawn_in_place_around_its_cores():
    before = np.random.default_rng(0).normal(size=(50, 4000)).astype(np.float32)
    weights = before.copy()
    assert pith.hcore_redraw("fc", weights, scope="convolutions") is None
    assert np.array_equal(weights, before)
    redrawn = pith.hcore_redraw("fc", weights)
    assert np.array_equal(redrawn.positive, pith.matrix_hypercores(before))
    assert weights[before > 0].mean() == pytest.approx(1 / 50, rel=0.05)
    assert weights[before < 0].std() == pytest.approx(redrawn.deviation, rel=0.05)
    with pytest.raises(pith.InputError, match="contiguous"):
        pith.hcore_redraw("fc", weights.T)
