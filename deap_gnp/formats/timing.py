"""Whether a network that was written by hand has time to reach its actions."""

import logging

from deap_gnp.engine.genes import JUDGMENT
from deap_gnp.formats.outline import frozen_genes
from deap_gnp.network import Network


def note_late_actions(network: Network) -> None:
    """Tell the user if `time_limit` can end a step on its way to an action."""
    time_limit = network.vocabulary.time_limit
    longest = _longest_way_to_an_action(network)
    if longest >= time_limit:
        logging.getLogger("deap_gnp").warning(
            "time_limit=%d can end a step of this network before its action, since the judgments on the way take %d: "
            "NodeSet(time_limit=%d) leaves room for it",
            time_limit,
            longest,
            longest + 1,
        )


def _longest_way_to_an_action(network: Network) -> int:
    """Return the most time that judgments take before an action. Going round a loop is waiting, and does not count."""
    import networkx as nx  # slow to load

    genes = frozen_genes(network)
    functions = {node: network.vocabulary.function(genes[node]) for node in range(1, len(genes))}
    links = {node: genes["links"][node, : len(function.outcomes)].tolist() for node, function in functions.items()}
    start = int(network.genes["links"][0, 0, 0])
    reached = list(nx.dfs_preorder_nodes(nx.DiGraph(links), start))
    judgments = nx.DiGraph({node: links[node] for node in reached if genes["kind"][node] == JUDGMENT})

    time_to_action = {node: 0 for node in reached if genes["kind"][node] != JUDGMENT}
    for node in nx.dfs_postorder_nodes(judgments):  # each after those that it leads to, unless they lead back to it
        onward = [time_to_action[target] for target in judgments[node] if target in time_to_action]
        if onward:
            time_to_action[node] = functions[node].delay + max(onward)
    return max(time_to_action.values(), default=0)
