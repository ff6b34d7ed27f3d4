"""The reader's network in PyTorch: a frozen encoder, low-rank additions (LoRA), and a head."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

RANK = 16
MATRICES = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


class Network(nn.Module):
    """Runs the encoder's upper half, on the token states that the lower half gave."""

    def __init__(self, folder: Path, outputs: int) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text("utf-8"))
        self.width = config["hidden_size"]
        self.heads = config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        depth = config["num_hidden_layers"]
        self.layers = range(depth // 2, depth)
        self.frozen = {
            name.removeprefix("roberta."): w.float()
            for name, w in load_file(folder / "model.safetensors").items()
            if "word_embeddings" not in name
        }
        self.names = [f"encoder.layer.{n}.{matrix}" for n in self.layers for matrix in MATRICES]
        shapes = [self.frozen[f"{name}.weight"].shape for name in self.names]
        self.up = nn.ParameterList(torch.zeros(rows, RANK) for rows, _ in shapes)
        self.down = nn.ParameterList(torch.randn(RANK, cols) / cols**0.5 for _, cols in shapes)
        self.reply = nn.Parameter(torch.randn(self.width) / 10)
        self.head = nn.Linear(3 * self.width, outputs)

    def _dense(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"])
        i = self.names.index(name)
        return y + x @ self.down[i].T @ self.up[i].T

    def _norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = (self.frozen[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, (self.width,), gain, bias, self.epsilon)

    def _run_layers(self, x: Tensor, present: Tensor) -> Tensor:
        mask = present[:, None, None]
        for number in self.layers:
            at = f"encoder.layer.{number}"
            query, key, value = (
                self._dense(x, f"{at}.{name}").unflatten(2, (self.heads, -1)).transpose(1, 2)
                for name in MATRICES[:3]
            )
            seen = functional.scaled_dot_product_attention(query, key, value, mask)
            x = x + self._dense(seen.transpose(1, 2).flatten(2), f"{at}.attention.output.dense")
            x = self._norm(x, f"{at}.attention.output")
            inner = functional.gelu(self._dense(x, f"{at}.intermediate.dense"))
            x = self._norm(x + self._dense(inner, f"{at}.output.dense"), f"{at}.output")
        return x

    def forward(self, states: list[tuple[Tensor, Tensor]]) -> Tensor:
        """Return the outputs for each message's states, paired with the prior reply's."""
        joined = [torch.cat([own.float(), reply + self.reply]) for own, reply in states]
        x = nn.utils.rnn.pad_sequence(joined, batch_first=True)
        places = torch.arange(x.shape[1])
        present = places < torch.tensor([len(both) for both in joined])[:, None]
        own = (places < torch.tensor([len(own) for own, _ in states])[:, None])[..., None]
        top = self._run_layers(functional.dropout(x, 0.1, self.training), present)
        means = [(layer * own).sum(1) / own.sum(1) for layer in (top, x)]
        pooled = torch.cat([*means, top.masked_fill(~own, -1e4).amax(1)], 1)
        return self.head(functional.dropout(pooled, 0.1, self.training))

    def arrays(self) -> dict[str, Tensor]:
        """Return the trained weights, under the names that the product reads."""
        found = {"head": self.head.weight.T, "bias": self.head.bias, "reply": self.reply}
        for name, up, down in zip(self.names, self.up, self.down, strict=True):
            found |= {f"{name}.weight.up": up, f"{name}.weight.down": down}
        return found

    @torch.no_grad()
    def load(self, saved: Mapping) -> "Network":
        """Copy in saved weights."""
        for name, array in self.arrays().items():
            array.copy_(torch.tensor(saved[name]))
        return self
