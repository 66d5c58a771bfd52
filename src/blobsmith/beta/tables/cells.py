"""What all kinds of column share.

A column has three forms. Its *cells* are a pandas series. Its *values* are floats, with NaN for an
empty cell: a number as it is, a date in days, a category as its index. Its *coordinates* lie in
[0, 1], and are what the network sees.
"""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Float
from pandas.api.types import infer_dtype, pandas_dtype

from blobsmith.errors import BlobsmithError

Name: TypeAlias = str | int
Cell: TypeAlias = bool | int | float | str
Values: TypeAlias = Float[np.ndarray, " rows"]
Coordinates: TypeAlias = Float[np.ndarray, "rows width"]
Rows: TypeAlias = dict[Name, Values]  # For each column that has a codec.

LEAST_ENTITIES = 5  # A value that belongs to fewer is rare.
FEW = 20  # Different values, as of labels.
CODES = "id|code|zip|postcode|zipcode|plz|sku"  # Between two of them lies no third.
_NO, _YES = 0.1, 0.9  # Off the bounds, which a beta model only approaches.


def yes_or_no(truths: np.ndarray) -> np.ndarray:
    return np.where(truths, _YES, _NO)


def surprise(tried: float) -> float:
    """In nats, the evidence that chance gives any of so many tests in one table of 8,000."""
    return 9 + float(np.log(max(tried, 1)))


def present(cells: pd.Series) -> pd.Series:
    """The filled cells. Parquet's decimals and days arrive as Python objects."""
    cells = cells.dropna().infer_objects()
    native = {"decimal": "float64", "mixed-integer-float": "float64", "date": "datetime64[s]"}
    return cells.astype(pandas_dtype(native.get(infer_dtype(cells), cells.dtype)))


def filled_columns(table: pd.DataFrame) -> dict[Name, pd.Series]:
    return {name: cells for name in table.columns if len(cells := present(table[name]))}


def type_name(cells: pd.Series) -> str:
    try:
        pandas_dtype(name := str(cells.dtype))
    except (TypeError, NotImplementedError):
        raise BlobsmithError(f"a model cannot store its type, {name}; convert it") from None
    return name


def is_called(name: object, pattern: str) -> bool:
    """Whether a column's name ends in such words, be it `OrderID`, `order_id` or `Order Id`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|#", str(name))
    return bool(re.search(rf"(^| )({pattern})$", " ".join(words).lower()))
