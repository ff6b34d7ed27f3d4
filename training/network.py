"""The networks in PyTorch: a frozen encoder with low-rank additions (LoRA), and a reader's head."""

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


class Tuned(nn.Module):
    """An encoder's layers: the upper half, or with `whole` all. They multiply in 16 bits."""

    def __init__(self, folder: Path, *, whole: bool = False) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text("utf-8"))
        self.width = config["hidden_size"]
        self.heads = config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        depth = config["num_hidden_layers"]
        self.layers = range(0 if whole else depth // 2, depth)
        self.frozen = {
            name.removeprefix("roberta."): w.bfloat16()
            for name, w in load_file(folder / "model.safetensors").items()
            if "word_embeddings" not in name
        }
        self.names = [f"encoder.layer.{n}.{matrix}" for n in self.layers for matrix in MATRICES]
        shapes = [self.frozen[f"{name}.weight"].shape for name in self.names]
        self.up = nn.ParameterList(torch.zeros(rows, RANK) for rows, _ in shapes)
        self.down = nn.ParameterList(torch.randn(RANK, cols) / cols**0.5 for _, cols in shapes)

    def _dense(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"])
        i = self.names.index(name)
        low = x.flatten(0, 1) @ self.down[i].T.bfloat16()
        return torch.addmm(y.flatten(0, 1), low, self.up[i].T.bfloat16()).view_as(y)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = (self.frozen[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, (self.width,), gain, bias, self.epsilon)

    def run(self, x: Tensor, present: Tensor) -> Tensor:
        """Run the layers on a padded batch of token states."""
        mask = present[:, None, None]
        x = x.bfloat16() if self.layers.start else self._norm(x.bfloat16(), "embeddings")
        for number in self.layers:
            at = f"encoder.layer.{number}"
            query, key, value = (
                self._dense(x, f"{at}.{name}").unflatten(2, (self.heads, -1)).transpose(1, 2)
                for name in MATRICES[:3]
            )
            seen = functional.scaled_dot_product_attention(
                query.float(), key.float(), value.float(), mask
            )
            seen = seen.transpose(1, 2).flatten(2).bfloat16()
            x = x + self._dense(seen, f"{at}.attention.output.dense")
            x = self._norm(x, f"{at}.attention.output")
            inner = functional.gelu(self._dense(x, f"{at}.intermediate.dense"))
            x = self._norm(x + self._dense(inner, f"{at}.output.dense"), f"{at}.output")
        return x.float()

    def arrays(self) -> dict[str, Tensor]:
        """Return the trained weights, under the names that the product reads."""
        found = {}
        for name, up, down in zip(self.names, self.up, self.down, strict=True):
            found |= {f"{name}.weight.up": up, f"{name}.weight.down": down}
        return found


def padded(states: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Return a batch of token states, and which of its places are filled."""
    x = nn.utils.rnn.pad_sequence(states, batch_first=True)
    return x, torch.arange(x.shape[1]) < torch.tensor([len(one) for one in states])[:, None]


class Network(Tuned):
    """A reader. It runs the encoder's upper half, on the token states that the lower half gave."""

    def __init__(self, folder: Path, outputs: int) -> None:
        super().__init__(folder)
        self.reply = nn.Parameter(torch.randn(self.width) / 10)
        self.head = nn.Linear(3 * self.width, outputs)

    def forward(self, states: list[tuple[Tensor, Tensor]]) -> Tensor:
        """Return the outputs for each message's states, paired with the prior reply's."""
        return self.outputs_and_top(states)[0]

    def outputs_and_top(self, states: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        """Return the outputs, and the token states above the last layer."""
        x, present = padded([torch.cat([own.float(), reply + self.reply]) for own, reply in states])
        places = torch.arange(x.shape[1])
        own = (places < torch.tensor([len(own) for own, _ in states])[:, None])[..., None]
        top = self.run(functional.dropout(x, 0.1, self.training), present)
        means = [(layer * own).sum(1) / own.sum(1) for layer in (top, x)]
        pooled = torch.cat([*means, top.masked_fill(~own, -1e4).amax(1)], 1)
        return self.head(functional.dropout(pooled, 0.1, self.training)), top

    def arrays(self) -> dict[str, Tensor]:
        """Return the trained weights, under the names that the product reads."""
        own = {"head": self.head.weight.T, "bias": self.head.bias, "reply": self.reply}
        return own | super().arrays()

    @torch.no_grad()
    def load(self, saved: Mapping) -> "Network":
        """Copy in saved weights."""
        for name, array in self.arrays().items():
            array.copy_(torch.tensor(saved[name]))
        return self


class Tagger(Network):
    """A reader that also tags tokens."""

    def __init__(self, folder: Path, outputs: int) -> None:
        super().__init__(folder, outputs)
        self.tag = nn.Linear(self.width, 1)
        nn.init.constant_(self.head.bias, -4)

    def forward(self, states: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        """Return each line's outputs, and each token's logit of being in a subject."""
        outputs, top = self.outputs_and_top(states)
        return outputs, self.tag(top)[..., 0]

    def arrays(self) -> dict[str, Tensor]:
        """Return the trained weights, under the names that the product reads."""
        return super().arrays() | {"tag": self.tag.weight[0], "tag_bias": self.tag.bias}
