"""Counts the blocks of a model that are spelled out in primitives, and those that got fused."""

from collections import Counter, defaultdict

# The operators that a block fuses into, by how their names end. BatchNorm fuses into nothing.
FUSED = {
    "attention": ("Attention",),
    "rotary": ("RotaryEmbedding",),
    "norm": ("LayerNormalization", "RMSNormalization"),
    "gelu": ("Gelu",),
    "experts": ("MoE",),
}


def spelled_out(nodes):
    """Each block is counted by the one node that gives it away."""
    users = defaultdict(list)
    for node in nodes:
        for name in node.input:
            users[name].append(node)
    squares = {
        node.output[0]
        for node in nodes
        if node.op_type == "Pow" or (node.op_type == "Mul" and node.input[0] == node.input[1])
    }
    chosen = {node.output[0] for node in nodes if node.op_type == "TopK"}

    def feeds(node, op, through=()):
        return any(
            user.op_type == op or (user.op_type in through and feeds(user, op, through))
            for user in users[node.output[0]]
        )

    found = Counter()
    for node in nodes:
        op = node.op_type
        if op == "Softmax":
            found["experts" if feeds(node, "TopK") or node.input[0] in chosen else "attention"] += 1
        found["rotary"] += op == "Neg" and feeds(node, "Concat", ("Unsqueeze", "Reshape"))
        found["norm"] += op == "ReduceMean" and node.input[0] in squares
        found["gelu"] += op == "Erf" or (op == "Tanh" and feeds(node, "Add"))
        found["batchnorm"] += op == "BatchNormalization"
    return found


def fused_operators(nodes):
    found = Counter()
    for node in nodes:
        found.update(kind for kind, ends in FUSED.items() if node.op_type.endswith(ends))
        found["rotary"] += 2 * any(a.name == "do_rotary" and a.i for a in node.attribute)
    return found


def fused(before, after):
    """A block is fused when its primitives are gone and a fused operator has appeared."""
    gone = spelled_out(before) - spelled_out(after)
    gained = fused_operators(after) - fused_operators(before)
    return Counter({k: min(n, gained[k]) if k in FUSED else n for k, n in gone.items()})


def unfused(before, after):
    return spelled_out(before) - fused(before, after)
