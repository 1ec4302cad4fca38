"""scikit-learn's protocol, for dataclasses, without a dependency on it."""

from dataclasses import MISSING, fields
from typing import Any, ClassVar, TypeVar

from .emission._family import brief

Self = TypeVar("Self", bound="Estimator")


class Estimator:
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor and, if `deep`, those of an estimator among them."""
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params |= {f"{name}__{inner}": one for inner, one in value.get_params().items()}
        return params

    def set_params(self: Self, **params: Any) -> Self:
        """Changes arguments of the constructor. `estimator__tol` reaches into `estimator`."""
        own = self.get_params(deep=False)
        for name in sorted(params, key=lambda name: "__" in name):
            outer, _, inner = name.partition("__")
            if outer not in own or (inner and not isinstance(getattr(self, outer), Estimator)):
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}: {list(own)}")
            if inner:
                getattr(self, outer).set_params(**{inner: params[name]})
            else:
                setattr(self, name, params[name])
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, three_d_array=True, allow_nan=True)
        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=inputs)

    def __repr__(self) -> str:
        given = self.get_params(deep=False)
        shown = (
            f"{field.name}={brief(given[field.name])}"
            for field in sorted(fields(self), key=lambda field: field.kw_only is True)
            if field.default is MISSING or repr(given[field.name]) != repr(field.default)
        )
        return f"{type(self).__name__}({', '.join(shown)})"
