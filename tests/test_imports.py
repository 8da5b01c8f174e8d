from pathlib import Path

import grimp
import networkx as nx

ROOT = Path(__file__).parent.parent


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    packages = [marker.parent.name for marker in ROOT.glob("*/py.typed")]
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = nx.DiGraph(
        (module, imported)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
    )
    assert len(imports) > 400
    assert [sorted(c) for c in nx.strongly_connected_components(imports) if len(c) > 1] == []
