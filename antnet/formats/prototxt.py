"""Nets and solvers as text.

Real Caffe knows more fields than our schema. Reading passes over those, unless it is `strict`,
which is how an engine reads what it has to compute itself.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import Message

from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import (
    TRAIN,
    LayerParameter,
    NetParameter,
    NetState,
    NetStateRule,
    SolverParameter,
)
from antnet.formats.upgrade import upgrade

_TOKENS = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}<>]|\blayers?\b""")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise AntnetError(f"{path} is not prototxt, which is UTF-8 text.") from error


def parse[M: Message](text: str, message: M, source: object, *, strict: bool = False) -> M:
    try:
        return text_format.Parse(text, message, allow_unknown_field=not strict)
    except text_format.ParseError as error:
        place = f"{source}, line {error.GetLine()}" if error.GetLine() else source
        if unknown := re.search(r'has no field named "(.*?)"', str(error)):
            raise AntnetError(
                f"{place}: this engine does not implement `{unknown[1]}`; correct it, remove it, "
                "or use `--engine caffe`."
            ) from error
        fault = re.sub(r"^\d+:\d+ : ('.*?': )?", "", str(error)).rstrip(".")
        raise AntnetError(f"{place}: {fault}.") from error


def read_net(path: Path, *, strict: bool = False) -> NetParameter:
    return upgrade(parse(read_text(path), NetParameter(), path, strict=strict))


def read_solver(path: Path, *, strict: bool = False) -> SolverParameter:
    return parse(read_text(path), SolverParameter(), path, strict=strict)


def layer_texts(text: str) -> Iterator[str]:
    """Each `layer { ... }` of a net, as it was written."""
    depth = start = 0
    in_layer = False
    for token in _TOKENS.finditer(text):
        if token[0] in {"layer", "layers"} and depth == 0:
            start, in_layer = token.start(), True
        elif token[0] in {"{", "<"}:
            depth += 1
        elif token[0] in {"}", ">"}:
            depth -= 1
            if depth == 0 and in_layer:
                in_layer = False
                yield text[start : token.end()]


def training_net(solver: SolverParameter, folder: Path, *, strict: bool = False) -> NetParameter:
    """The layers that a solver trains. Its paths are relative to `folder`."""
    sources = [
        name
        for name in ("net", "train_net", "net_param", "train_net_param")
        if solver.HasField(name)
    ]
    if len(sources) != 1:
        raise AntnetError("A solver must name exactly one net to train; give it one `net:` line.")
    source = getattr(solver, sources[0])
    if isinstance(source, str):
        net = read_net(folder / source, strict=strict)
    else:
        net = upgrade(NetParameter.FromString(source.SerializeToString()))
    state = NetState(phase=TRAIN)
    state.MergeFrom(net.state)
    state.MergeFrom(solver.train_state)
    return in_state(net, state)


def in_state(net: NetParameter, state: NetState) -> NetParameter:
    layers = [layer for layer in net.layer if is_included(layer, state)]
    return NetParameter(name=net.name, force_backward=net.force_backward, state=state, layer=layers)


def is_included(layer: LayerParameter, state: NetState) -> bool:
    if layer.include and layer.exclude:
        raise AntnetError(f"Layer {layer.name} has both `include` and `exclude`; keep one kind.")
    if layer.include:
        return any(_meets(state, rule) for rule in layer.include)
    return not any(_meets(state, rule) for rule in layer.exclude)


def _meets(state: NetState, rule: NetStateRule) -> bool:
    return (
        (not rule.HasField("phase") or rule.phase == state.phase)
        and (not rule.HasField("min_level") or state.level >= rule.min_level)
        and (not rule.HasField("max_level") or state.level <= rule.max_level)
        and set(rule.stage) <= set(state.stage)
        and set(rule.not_stage).isdisjoint(state.stage)
    )
