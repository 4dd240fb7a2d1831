"""Large NamedTuples that kernels pass as one LLVM value, and that Python passes to them quickly.

Numba passes a tuple as all of its scalars, so that code to unpack and repack a hundred of them at
each call would dominate the compile time.
"""

from functools import reduce
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.datamodel import models

StateType = TypeVar("StateType", bound=type)

PYBUF_SIMPLE = 0


class _AggregateType(types.NamedTuple):  # type: ignore[misc]
    pass


@extending.register_model(_AggregateType)
class _AggregateModel(models.TupleModel):  # type: ignore[misc]
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


def _unbox_record(record_type: Any, record: Any, unboxer: Any) -> Any:
    """Numba's own unboxing requests the buffer's format, which NumPy builds anew for each field."""
    builder, api, integer = unboxer.builder, unboxer.pyapi, ir.IntType(32)
    buffer = api.alloca_buffer()
    signature = ir.FunctionType(integer, [api.pyobj, buffer.type, integer])
    get_buffer = cgutils.get_or_insert_function(builder.module, signature, "PyObject_GetBuffer")
    status = builder.call(get_buffer, [record, buffer, integer(PYBUF_SIMPLE)])
    pointer_type = unboxer.context.get_value_type(record_type)
    pointer = builder.load(builder.bitcast(buffer, pointer_type.as_pointer()))  # Py_buffer.buf
    is_error = cgutils.is_not_null(builder, status)
    with builder.if_then(builder.not_(is_error)):
        api.release_buffer(buffer)  # the tuple keeps the record alive
    return extending.NativeValue(pointer, is_error=is_error)


@extending.unbox(_AggregateType)  # type: ignore[untyped-decorator]
def _unbox_value(value_type: Any, value: Any, unboxer: Any) -> Any:
    if isinstance(value_type, types.Record):
        return _unbox_record(value_type, value, unboxer)
    if not isinstance(value_type, types.NamedTuple):
        native_value = unboxer.unbox(value_type, value)
        assert native_value.cleanup is None
        return native_value
    items = [
        _unbox_value(item_type, unboxer.pyapi.tuple_getitem(value, index), unboxer)
        for index, item_type in enumerate(value_type)
    ]
    result = unboxer.context.make_tuple(unboxer.builder, value_type, [item.value for item in items])
    is_error = reduce(unboxer.builder.or_, [item.is_error for item in items])
    return extending.NativeValue(result, is_error=is_error)


def pass_as_aggregate(state_type: StateType) -> StateType:
    """A decorator for a NamedTuple that only Python creates."""

    def get_type(value: Any, context: Any) -> Any:
        return _AggregateType([extending.typeof_impl(item, context) for item in value], state_type)

    extending.typeof_impl.register(state_type)(get_type)
    return state_type
