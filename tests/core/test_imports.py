import grimp
import networkx as nx


def test_no_import_circle_hidden_or_not():
    """grimp also sees the imports inside functions and behind TYPE_CHECKING."""
    found = grimp.build_graph("autotelic", "autotelic_plugins", "autotelic_scenarios", cache_dir=None)
    graph = nx.DiGraph(
        (module, other) for module in found.modules for other in found.find_modules_directly_imported_by(module)
    )
    graph.remove_edges_from([edge for edge in graph.out_edges("autotelic") if edge[1].startswith("autotelic_plugins")])
    assert len(graph) > 100
    assert [circle for circle in nx.strongly_connected_components(graph) if len(circle) > 1] == []
