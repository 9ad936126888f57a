"""Models and losses written in Python. Each becomes a task that is derived from a built-in one, as in C."""

import inspect
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._graph import Recording, Tensor, current, failing_the_call, input_prefix, record_function
from ._inputs import Options, option_words
from ._items import Item, Labels, fill_target, labels_to_c
from ._library import Error, allocate, c_text, c_texts, ffi, free_with, lib, new_struct, text_of, until_null, view
from ._options import SLOT, arguments_of_class, arguments_of_function, fingerprint, option_table

Code = TypeVar("Code", bound=Callable[..., Any])


class Model:
    """A whole model, with its own head, loss, targets and decoding. Its annotated attributes are its options.

    forward(self, x) records the network on features [steps, width], and returns one tensor or several.
    loss(self, *outputs) records their loss, against inputs that it names with `kino.target`.
    targets(self, item) gives a dict with each of those for one `Item`, as arrays.
    decode(self, item, *outputs) turns one item's outputs, as arrays, into `Labels`.
    decode_windows(self, items, outputs) does so in its place for all the windows of a video together.

    The class may set two attributes that are no options:
        classifies: its segments have classes, as those of the task `detection` must.
        window: the steps of every item, if the model takes one length alone. Longer videos are cut into windows.

    Each call gets a new instance, so nothing that is stored in `self` lasts. Beside the options, it has:
        width, text_width: those of the features, and of a query's tokens.
        classes: the number of classes in the labels.
        seed, step, epoch: the last two in `targets`, whose random choices must follow from the seed and the step alone.
        base_outputs, base_loss: in `forward` and in `loss`, those of the built-in model that is its `base`.
    """

    window: int = 0
    classifies: bool = False

    width: int
    text_width: int
    classes: int
    seed: int
    step: int
    epoch: int
    base_outputs: list[Tensor]
    base_loss: Tensor

    forward: Callable[..., Tensor | Sequence[Tensor]]
    loss: Callable[..., Tensor]
    targets: Callable[..., Mapping[str, ArrayLike]]
    decode: Callable[..., Labels]
    decode_windows: Callable[..., Labels]


def _built_in(listed: Any, name: str, what: str) -> Any:
    known = {text_of(each.name): each for each in listed}
    if name not in known:
        raise Error(f"{what}={name!r} is not one of {', '.join(known)}")
    return known[name]


def _defining_module() -> ModuleType | None:
    """The module whose top level is defining a model, so that its import would do so again in another process."""
    caller = next(frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_globals is not globals())
    name = caller.f_globals.get("__name__", "")
    module = sys.modules.get(name) if caller.f_code.co_name == "<module>" and name != "__main__" else None
    return module if getattr(module, "__spec__", None) and vars(module) is caller.f_globals else None


class Definition:
    """A task in C's memory, with the callbacks that it points to."""

    def __init__(self, task: str, name: str, network: Any, added_loss: Any, base: str | None) -> None:
        code = network or added_loss
        self.name, self.code, self.module = name, (network, added_loss), _defining_module()
        self.arena = ffi.new("kino_arena *")
        free_with(self, self.arena)
        self.callbacks: list[Any] = []
        self.base_task, self.base_name, self.has_network = task, base, network is not None

        variant = allocate(self.arena, "kino_variant")
        summary = (code.__doc__ or "defined in Python").strip().splitlines()[0]
        variant.name, variant.summary = c_text(self.arena, name), c_text(self.arena, summary)
        self.of_loss = arguments_of_function(added_loss) if added_loss else []
        if isinstance(network, type):
            self.of_network = arguments_of_class(network, Model)
        else:
            self.of_network = arguments_of_function(network) if network else []
        self.arguments = list({each.name: each for each in self.of_loss + self.of_network}.values())
        self.options = option_table(self.arguments, self.arena)
        variant.options, variant.size = self.options, SLOT * (len(self.arguments) + 1)

        base_task = _built_in(until_null(lib.kino_tasks), task, "task")
        if isinstance(network, type):
            variant.own_model = _WholeModel(self, network).describe(base_task)
        elif network:
            self.bind(variant, "model", lambda options, x: self.apply(network, self.of_network, options, x))
        if added_loss:
            self.bind(variant, "loss", lambda options, loss: self.apply(added_loss, self.of_loss, options, loss))
        self.task = allocate(self.arena, "kino_task")
        self.task[0] = lib.kino_derive_task_with(base_task, variant[0])

    def bind(self, struct: Any, field: str, function: Callable[..., Any]) -> None:
        self.callbacks.append(ffi.callback(ffi.typeof(getattr(struct, field)), function))
        setattr(struct, field, self.callbacks[-1])

    def values(self, wanted: Sequence[Any], options: Any) -> dict[str, Any]:
        slots = ffi.cast("char *", options)
        values = {each.name: each.value_at(slots + SLOT * place) for place, each in enumerate(self.arguments)}
        return {each.name: values[each.name] for each in wanted}

    def apply(self, function: Any, wanted: Sequence[Any], options: Any, x: Any) -> Any:
        def one_tensor() -> list[Any]:
            return [function(Tensor(x), **self.values(wanted, options))]

        return record_function(Recording(lib.kino_graph_of(x)), one_tensor)[0]

    def source(self) -> str:
        """As the code is now, since a notebook may have changed a function that it calls."""
        return fingerprint(*self.code, self.base_task, self.base_name)

    def task_now(self) -> Any:
        row, source = self.options[len(self.arguments)], self.source()
        if text_of(row.preset) != source:
            row.preset = c_text(self.arena, source)
        return self.task


class _WholeModel:
    """The functions of a kino_model, which call those of a `Model`, or of the built-in model that is its base."""

    def __init__(self, definition: Definition, kind: type[Model]) -> None:
        self.definition, self.kind = definition, kind
        self.targets: set[str] = set()
        self.base: Any = None
        self.needs_curve = definition.base_task == "summarization"

    def describe(self, task: Any) -> Any:
        definition, kind = self.definition, self.kind
        if not issubclass(kind, Model) or task.needs_retriever:
            raise TypeError("a class must derive from kino.Model, and serve another task than retrieval")
        model = allocate(definition.arena, "kino_model")
        own = {name for name in ("forward", "loss", "targets", "decode", "decode_windows") if hasattr(kind, name)}
        if definition.base_name:
            models = [each for each in until_null(lib.kino_models) if text_of(each.task) == definition.base_task]
            self.base = _built_in(models, definition.base_name, "base")
            if self.base.objective and own & {"forward", "loss", "targets"}:
                raise Error(
                    f"{definition.base_name} trains by rules of its own, so a class can replace only its decoding; "
                    "a function replaces its trunk, and @kino.loss adds to its loss"
                )
            model[0] = self.base[0]
        else:
            self.definition.bind(model, "open", self.open)
        if own & {"decode", "decode_windows"}:
            model.decode = model.decode_windows = ffi.NULL
        if "forward" in own:
            model.consistency = model.checkpoints = ffi.NULL
        for name in own:
            definition.bind(model, name, getattr(self, "fill_targets" if name == "targets" else name))
        model.name, model.task = c_text(definition.arena, definition.name), task.name
        return model

    def instance(self, context: Any) -> Model:
        model = self.kind()
        vars(model).update(self.definition.values(self.definition.of_network, context.trunk.options))
        model.width, model.text_width = context.width, context.text_width
        model.classes, model.seed = context.classes, context.seed
        return model

    def open(self, context: Any, _: Any) -> bool:
        with failing_the_call():
            model = self.instance(context)
            context.window, context.classifies = max(model.window, 0), model.classifies
        return True

    def forward(self, context: Any, graph: Any) -> Any:
        def outputs() -> Any:
            model = self.instance(context)
            if self.base:
                found = self.base.forward(context, graph)
                model.base_outputs = [Tensor(each) for each in found.at if each]
            takes_features = bool(inspect.signature(model.forward).parameters)
            if takes_features and self.base and self.base.inputs:
                raise Error("this base reads its features in a way of its own, so `forward` takes no argument")
            returned = model.forward(*[Tensor(lib.kino_batch_features(context, graph))] if takes_features else [])
            returned = [returned] if not isinstance(returned, Sequence) else list(returned)
            if len(returned) > lib.KINO_MAX_OUTPUTS:
                raise Error(f"a model has at most {lib.KINO_MAX_OUTPUTS} outputs")
            if self.base and repr(returned[: len(model.base_outputs)]) != repr(model.base_outputs):
                raise Error(f"the outputs must start as the base's do, {model.base_outputs}, but are {returned}")
            return returned

        pointers = record_function(Recording(graph, context), outputs)
        # A base's loss reads all of its outputs, so after a failure each must be there.
        pointers *= lib.KINO_MAX_OUTPUTS if lib.kino_graph_error(graph) else 1
        return new_struct("kino_model_outputs", {"at": pointers})

    def loss(self, context: Any, outputs: Any) -> Any:
        def total() -> list[Tensor]:
            model = self.instance(context)
            if self.base:
                model.base_loss = Tensor(self.base.loss(context, outputs))
            loss = model.loss(*(Tensor(each) for each in outputs.at if each))
            if current().targets and not hasattr(model, "targets"):
                raise Error(f"the loss reads the targets {sorted(self.targets)}, but the model has no `targets`")
            return [loss]

        return record_function(Recording(lib.kino_graph_of(outputs.at[0]), context, self.targets), total)[0]

    def fill_targets(self, context: Any, given: Any, count: int, progress: Any, batch: Any) -> None:
        if self.base:
            self.base.targets(context, given, count, progress, batch)
        with failing_the_call():
            model, prefix = self.instance(context), input_prefix(context)
            model.step, model.epoch = progress.step, progress.epoch
            items = [Item(given[i], context.width) for i in range(count)]
            arrays = [model.targets(item) for item in items]
            for name in sorted(self.targets):
                if lib.kino_batch_floats(batch, (prefix + name).encode()):
                    fill_target(batch, prefix, name, items, arrays)

    def decoded(self, context: Any, steps: int, arena: Any, decode: Callable[[Model], Labels]) -> Any:
        classes = context.classes if context.classifies else 0
        with failing_the_call():
            found = labels_to_c(decode(self.instance(context)), steps, classes, arena)
            if self.needs_curve and not found.curve.values:
                raise ValueError("a summary is chosen from a curve: return kino.Labels(curve=scores)")
            return found
        return labels_to_c(Labels(curve=np.zeros(steps)), steps, classes, arena)  # which C merges, and then drops

    def decode(self, context: Any, item: Any, outputs: Any, arena: Any) -> Any:
        def decode(model: Model) -> Labels:
            return model.decode(Item(item, context.width), *_arrays(outputs, context))

        return self.decoded(context, item.timeline.steps, arena, decode)

    def decode_windows(self, context: Any, items: Any, outputs: Any, count: int, arena: Any) -> Any:
        def decode(model: Model) -> Labels:
            windows = [Item(items[i], context.width) for i in range(count)]
            return model.decode_windows(windows, [_arrays(outputs[i], context) for i in range(count)])

        steps = max(items[i].first + items[i].timeline.steps for i in range(count))
        return self.decoded(context, steps, arena, decode)


def _arrays(outputs: Any, context: Any) -> list[Any]:
    return [view(each.values, np.float32, each.rows, each.width).copy() for each in outputs[0 : context.outputs]]


_definitions: dict[str, Definition] = {}


def definitions() -> dict[str, Definition]:
    """A copy, which keeps them alive for a call, whatever is defined meanwhile."""
    return dict(_definitions)


def tasks(own: Mapping[str, Definition], arena: Any) -> Any:
    listed = [*until_null(lib.kino_tasks), *(definition.task_now() for definition in own.values())]
    pointers = allocate(arena, "kino_task *", len(listed) + 1)
    pointers[0 : len(listed)] = listed
    return pointers


def _define(task: str, name: str, network: Any, added_loss: Any, base: str | None) -> Definition:
    if name.lower() in [
        text_of(each.name) for listed in (lib.kino_tasks, lib.kino_models) for each in until_null(listed)
    ]:
        raise Error(f"{name} is built in; give yours another name=")
    for earlier in [each for each in _definitions if each.lower() == name.lower()]:  # task= ignores case
        del _definitions[earlier]
    _definitions[name] = Definition(task, name, network, added_loss, base)
    return _definitions[name]


def model(
    task: str,
    *,
    name: str | None = None,
    loss: Callable[..., Tensor] | None = None,
    base: str | None = None,
    defaults: Options | None = None,
) -> Callable[[Code], Code]:
    """Defines a model for a built-in task. The option task=NAME chooses it, by the name of the function or class.

    A function from one tensor to another takes the place of the task's network, and its further arguments become
    options: model.hidden. A subclass of `Model` is a whole model. With `base`, the name of a built-in model, it has that
    one's options and whichever functions it does not define. `loss` is added as by `kino.loss`, and `defaults` change
    the defaults of other options, such as {"train.lr": 1e-4}.
    """

    def define(code: Code) -> Code:
        if base and not isinstance(code, type):
            raise TypeError("base= is for a class; model.network chooses the model whose network a function replaces")
        definition = _define(task, name or code.__name__, code, loss, base)
        inherited = [text_of(each) for each in until_null(definition.task.defaults)]
        definition.task.defaults = c_texts(definition.arena, [*inherited, *option_words(defaults)])["items"]
        return code

    return define


def loss(task: str, *, name: str | None = None) -> Callable[[Code], Code]:
    """Defines a task that is a built-in one with another loss. The option task=NAME chooses it.

    The function gets the model's loss and returns the one to minimise. `kino.named` finds the tensors behind it, and
    `kino.add_term` adds a term that the log shows. Its further arguments become options.
    """

    def define(code: Code) -> Code:
        _define(task, name or code.__name__, None, code, None)
        return code

    return define
