"""VASNet (Fajtl et al., 2018) in Python. It trains to the same bits as the built-in one.

kino-demo-data data summarization
kino train summarization/demo task=my_vasnet data.root=data/summarization -o run --plugin vasnet.py
"""

import math

import kino


def linear(x: kino.Tensor, name: str, out: int, no_bias: bool = False) -> kino.Tensor:
    return kino.linear(x, name, out=out, no_bias=no_bias, xavier_gain=math.sqrt(2), bias_init=kino.Init(center=0.1))


@kino.model(task="summarization")
def my_vasnet(x: kino.Tensor, hidden: int = 1024, scale: float = 0.06, dropout: float = 0.5) -> kino.Tensor:
    """Scores [steps, 1] for features [steps, d]. x packs whole videos, and attention stays inside each."""
    d = x.width
    # c_j = sum_i softmax_j(s q_i . k_j) v_i
    q, k, v = (linear(x, f"att.{part}", d, no_bias=True) for part in "QKV")
    c = kino.attention(q, k, v, scale=scale, dropout=dropout, by_columns=True)
    # h_t = norm(dropout(W c_t + x_t))
    h = linear(c, "att.output_linear", d, no_bias=True) + x
    h = kino.std_norm(kino.dropout(h, dropout), "layer_norm_y")
    # y_t = sigmoid(w . norm(dropout(relu(A h_t + a))) + b)
    h = kino.relu(linear(h, "ka", hidden))
    h = kino.std_norm(kino.dropout(h, dropout), "layer_norm_ka")
    return kino.sigmoid(linear(h, "kd", 1))
